import { closeSync, fstatSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { tmpdir, uptime } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { isPostgres } from '../core/settings.js';

// The attempt journal makes what a node knows of its requests outlive its process. It is never synced, since the system
// keeps what a killed process wrote. It has a header, a ring of cells, and a ring of answers:
//
// 1. The store's thread gives each attempt a cell that says "not written", before the attempt is committed.
// 2. A sender thread overwrites that mark before the request's first byte. If it cannot, the request is not made.
// 3. The dispatcher keeps each answer here until the store has it.
//
// Losing any part only turns a known outcome into `unknown`.

const HEADER_BYTES = 256;
const CELLS = 2 ** 15;
/** The message's id, the attempt's number and start, when the cell was made, and when the request was written. */
const CELL_FIELDS = 5;
const CELL_BYTES = CELL_FIELDS * Float64Array.BYTES_PER_ELEMENT;
const NOT_WRITTEN = -1;
const ANSWERS_AT = HEADER_BYTES + CELLS * CELL_BYTES;
const FILE_BYTES = ANSWERS_AT + 512 * 1024;
/** Every write holds its own time. A file that changed this much later was changed by something else, such as a restore. */
const WRITE_TAKES_MS = 100;

export interface AttemptName {
  id: number;
  attempt: number;
  startedAtMs: number;
}

interface Header {
  node: string;
  boot: string;
  /** A copy has another. */
  inode: string;
  pid: number;
  createdAtMs: number;
}

export function journalPath(store: string, node: string): string {
  return isPostgres(store) ? join(tmpdir(), `fairlane-attempts-${node}`) : `${store}-attempts-${node}`;
}

/** The file's owner, on the main thread. */
export class Journal {
  readonly fd: number;
  private answersEnd = ANSWERS_AT;
  private unstored = 0;

  constructor(
    private readonly path: string,
    node: string,
  ) {
    this.fd = openSync(path, 'wx', 0o600);
    try {
      // Filled now, so that no mark needs room on the disk.
      writeAll(this.fd, Buffer.alloc(FILE_BYTES), 0);
      const inode = String(fstatSync(this.fd, { bigint: true }).ino);
      const header: Header = { node, boot: bootId(), inode, pid: process.pid, createdAtMs: Date.now() };
      writeAll(this.fd, Buffer.from(JSON.stringify(header).padEnd(HEADER_BYTES)), 0);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Returns the function to call once the store has them. It wipes them, since they name people. */
  keepAnswers(answers: object[]): () => void {
    const bytes = Buffer.from(frame(answers));
    if (this.unstored++ === 0 || this.answersEnd + bytes.length > FILE_BYTES) this.answersEnd = ANSWERS_AT;
    const at = this.answersEnd;
    const length = Math.min(bytes.length, FILE_BYTES - at);
    this.answersEnd += length;
    tryWrite(this.fd, bytes.subarray(0, length), at);
    return () => {
      this.unstored -= 1;
      const blank = Buffer.alloc(length);
      blank.write(frame([]));
      tryWrite(this.fd, blank, at);
    };
  }

  /** After the threads have stopped. The file stays only if it has answers that the store would not take. */
  close(): void {
    closeSync(this.fd);
    if (this.unstored === 0) removeJournal(this.path);
  }
}

/** Gives the attempts the cells from `firstCell` on. Without a cell, an attempt is sent all the same. */
export function markNotWritten(fd: number, firstCell: number, attempts: AttemptName[]): void {
  const cells = new Float64Array(attempts.length * CELL_FIELDS);
  const nowMs = Date.now();
  for (const [index, { id, attempt, startedAtMs }] of attempts.entries())
    cells.set([id, attempt, startedAtMs, nowMs, NOT_WRITTEN], index * CELL_FIELDS);
  const bytes = Buffer.from(cells.buffer);
  const beforeWrap = ANSWERS_AT - offsetOf(firstCell);
  tryWrite(fd, bytes.subarray(0, beforeWrap), offsetOf(firstCell));
  if (bytes.length > beforeWrap) tryWrite(fd, bytes.subarray(beforeWrap), HEADER_BYTES);
}

const mark = new Float64Array(1);

/** One call for each request: were a batch marked together, a kill would leave the rest of it marked and unsent. */
export function markWritten(fd: number, cell: number): void {
  mark[0] = Date.now();
  writeAll(fd, mark, offsetOf(cell) + CELL_BYTES - mark.byteLength);
}

export interface JournalContents<Answer> {
  /** By message, its latest attempt, if that was never written. */
  notWritten: Map<number, AttemptName>;
  answers: Answer[];
  /** Whether the process that wrote it may still be running. */
  writerMayLive: boolean;
}

/** Nothing unless it is that node's own file, from this boot of this machine, as the node left it. */
export function readJournal<Answer>(path: string, node: string): JournalContents<Answer> | undefined {
  return withFile(path, (fd) => {
    const { ino, uid, size, ctimeMs } = fstatSync(fd, { bigint: true });
    if (Number(size) !== FILE_BYTES || Number(uid) !== (process.geteuid?.() ?? 0)) return undefined;
    const file = readFileSync(fd);
    const header: Header = JSON.parse(file.toString('utf8', 0, HEADER_BYTES));
    if (header.node !== node || header.boot !== bootId() || header.inode !== String(ino)) return undefined;
    const { notWritten, lastWriteMs } = readCells(file);
    const frames = readFrames<Answer>(file);
    const knownUntilMs = frames.reduce((latest, [atMs]) => Math.max(latest, atMs), lastWriteMs);
    if (!(Number(ctimeMs) <= knownUntilMs + WRITE_TAKES_MS)) return undefined;
    return { notWritten, answers: frames.flatMap(([, answers]) => answers), writerMayLive: mayLive(header) };
  });
}

export function removeJournal(path: string): void {
  try {
    rmSync(path);
  } catch {
    // It was on another machine, or is another user's.
  }
}

function readCells(file: Buffer): { notWritten: Map<number, AttemptName>; lastWriteMs: number } {
  const cells = new Float64Array(new Uint8Array(file.subarray(HEADER_BYTES, ANSWERS_AT)).buffer);
  const field = (at: number): number => cells[at] as number;
  const notWritten = new Map<number, AttemptName>();
  let lastWriteMs = 0;
  for (let at = 0; at < cells.length; at += CELL_FIELDS) {
    lastWriteMs = Math.max(lastWriteMs, field(at + 3), field(at + 4));
    if (field(at + 4) !== NOT_WRITTEN || field(at + 2) < (notWritten.get(field(at))?.startedAtMs ?? 0)) continue;
    notWritten.set(field(at), { id: field(at), attempt: field(at + 1), startedAtMs: field(at + 2) });
  }
  // A transaction that was run twice leaves two cells, and a store that was restored may show an earlier attempt as open.
  for (let at = 0; at < cells.length; at += CELL_FIELDS) {
    const attempt = notWritten.get(field(at))?.attempt ?? Infinity;
    if (field(at + 4) !== NOT_WRITTEN && field(at + 1) >= attempt) notWritten.delete(field(at));
  }
  return { notWritten, lastWriteMs };
}

function frame(answers: object[]): string {
  const json = JSON.stringify([Date.now(), answers]);
  return `\n${crc32(json)}\t${json}\n`;
}

/** Skips those that are torn, or partly overwritten. */
function readFrames<Answer>(file: Buffer): [atMs: number, answers: Answer[]][] {
  const lines = file.toString('utf8', ANSWERS_AT).split('\n');
  return lines.flatMap((line) => {
    const [checksum, json] = line.split('\t');
    return json && checksum === String(crc32(json)) ? [JSON.parse(json)] : [];
  });
}

const offsetOf = (cell: number): number => HEADER_BYTES + (cell % CELLS) * CELL_BYTES;

function writeAll(fd: number, bytes: NodeJS.ArrayBufferView, at: number): void {
  if (writeSync(fd, bytes, 0, bytes.byteLength, at) < bytes.byteLength) throw new Error('the disk is full');
}

function tryWrite(fd: number, bytes: Buffer, at: number): void {
  try {
    writeAll(fd, bytes, at);
  } catch {
    // After a crash, these attempts would be `unknown`.
  }
}

/** A journal that cannot be used is one that says nothing. */
function withFile<Result>(path: string, use: (fd: number) => Result): Result | undefined {
  try {
    const fd = openSync(path, 'r');
    try {
      return use(fd);
    } finally {
      closeSync(fd);
    }
  } catch {
    return undefined;
  }
}

/** What was not synced is lost with the machine, so a mark from an earlier boot may have been followed by another. */
function bootId(): string {
  const bootTime = Math.round((Date.now() / 1000 - uptime()) / 10);
  return withFile('/proc/sys/kernel/random/boot_id', (fd) => readFileSync(fd, 'utf8')) ?? String(bootTime);
}

function mayLive({ pid, createdAtMs }: Header): boolean {
  // In a container, the next run has the same process id.
  if (pid === process.pid) return createdAtMs >= Date.now() - process.uptime() * 1000;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH';
  }
}
