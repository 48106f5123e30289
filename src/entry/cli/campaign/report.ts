import { open, rm } from 'node:fs/promises';
import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import Papa from 'papaparse';
import { FairlaneError } from '../../../core/refusal.js';
import { Client, path } from '../client.js';
import { fileRefusal } from '../files.js';
import type { DaemonOptions } from '../options.js';
import { jsonLines } from '../output/print.js';
import { UNPRINTABLE } from '../output/text.js';

export async function report(id: string, options: DaemonOptions & { output?: string }): Promise<void> {
  const { output, json } = options;
  const csv = await new Client(options).download(path`/v1/campaigns/${id}/report.csv`, { rows: 'all' });
  const target = await targetFor(output).catch((error: unknown) => {
    csv.on('error', () => {}).destroy();
    throw error;
  });
  try {
    if (json) await pipeline(csv, textIn, Papa.parse(Papa.NODE_STREAM_INPUT, CSV), asJson, target);
    else if (target === process.stdout && process.stdout.isTTY) await pipeline(csv, textIn, printable, target);
    else await pipeline(csv, target);
  } catch (error) {
    // Whoever was reading, such as `head`, has seen enough.
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') return;
    if (output !== undefined) await rm(output, { force: true });
    throw new FairlaneError('unavailable', `The report broke off (${(error as Error).message}). Ask for it again.`);
  }
}

const CSV = { header: true, delimiter: ',', newline: '\r\n', skipEmptyLines: true } as const;

async function targetFor(file: string | undefined): Promise<Writable> {
  if (file === undefined) return process.stdout;
  const handle = await open(file, 'wx', 0o600).catch((error) => Promise.reject(fileRefusal(file, error)));
  return handle.createWriteStream();
}

async function* textIn(bytes: Readable): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const piece of bytes) yield decoder.decode(piece, { stream: true });
}

async function* printable(text: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const piece of text) yield piece.replace(UNPRINTABLE, (character) => (character === '\n' ? '\n' : ' '));
}

/** A list with a row on each line. The apostrophe that makes a phone number text is for spreadsheets only. */
async function* asJson(rows: AsyncIterable<Record<string, string>>): AsyncGenerator<string> {
  let separator = '';
  yield '[';
  for await (const row of rows) {
    const fields = jsonLines({ ...row, to: row.to?.replace(/^'/, '') });
    yield `${separator}\n${fields.map((line) => line.trim()).join(' ')}`;
    separator = ',';
  }
  yield '\n]\n';
}
