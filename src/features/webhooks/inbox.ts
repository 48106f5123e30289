import { readFileSync } from 'node:fs';
import PQueue from 'p-queue';
import { FairlaneError } from '../../core/refusal.js';
import type { Context } from '../../runtime/context.js';
import { Repeater } from '../../runtime/repeater.js';
import { WakeTimer } from '../../runtime/wake-timer.js';
import { type InboxFile, inboxFile, inboxNumbers, inboxPrefix } from '../../store/sqlite/inbox-files.js';
import type { InboxEntry } from './queries/inbox.js';

/** About 250 statuses, and 5 ms of the store's thread. */
const APPLY_CHARS = 140_000;
const APPLY_WITHIN_MS = 50;
/** With this many batches still to be applied, answers wait for the store. */
const MAX_APPLYING = 2;
const RETRY_EVERY_MS = 5000;

interface Filed {
  number: number;
  file: InboxFile;
  entries: InboxEntry[];
}

interface Batch extends Filed {
  chars: number;
  /** Whether the store took all of it. */
  applied?: Promise<boolean>;
}

/** A line has the app's name, a tab and the body. Escaping the body would cost more than checking its signature. */
function linesOf(entries: InboxEntry[]): string {
  return entries.map(([app, body]) => `${app}\t${body.replaceAll('\n', ' ')}\n`).join('');
}

/** A last line without its end was never answered. A damaged one is read as a malformed webhook. */
function entriesIn(text: string): InboxEntry[] {
  const lines = text.split('\n').slice(0, -1);
  return lines.map((line) => (/^([^\t]*)\t(.*)/s.exec(line)?.slice(1) as InboxEntry | undefined) ?? ['', '']);
}

/**
 * Webhooks that are answered once they are in a file, and applied a moment later, a file at a time. The provider then
 * goes on posting while the store is busy. After a crash some may be applied twice, as when the provider repeats them.
 */
export class Inbox {
  private readonly prefix: string;
  private readonly timer = new WakeTimer(() => void this.apply());
  private readonly retrying = new Repeater(RETRY_EVERY_MS, () => this.retry());
  /** The files that a crash or a failing store has left. */
  private readonly leftOver: number[] = [];
  /** The files that stay until the next start, since the store could not apply them or the disk would not drop them. */
  private readonly kept = new Set<Filed>();
  private readonly rewriting = new PQueue({ concurrency: 1 });
  private readonly applying: Promise<unknown>[] = [];
  private readonly tidying = new Set<Promise<void>>();
  private batch: Batch | undefined;
  private lastNumber = 0;
  private isShut = false;

  constructor(
    private readonly context: Context,
    private readonly fileAt = inboxFile,
  ) {
    this.prefix = inboxPrefix(context.settings.store);
  }

  get isOpen(): boolean {
    return !this.isShut && this.leftOver.length === 0;
  }

  start(): Promise<void> {
    try {
      this.leftOver.push(...inboxNumbers(this.prefix));
      this.lastNumber = this.leftOver.at(-1) ?? 0;
    } catch (error) {
      this.shut(error as Error);
    }
    return this.retrying.run();
  }

  /** Resolves once they cannot be lost. */
  async add(entries: InboxEntry[]): Promise<void> {
    this.batch ??= { ...this.filed(++this.lastNumber, []), chars: 0 };
    const { batch } = this;
    const [lines, room, nowMs] = [linesOf(entries), this.applying.at(-MAX_APPLYING), this.context.clock.elapsedMs()];
    const written = batch.file.append(lines).catch((error: Error) => this.applyUnwritten(batch, error));
    batch.entries.push(...entries);
    batch.chars += lines.length;
    if (batch.chars >= APPLY_CHARS) void this.apply();
    else this.timer.wakeAt(nowMs + APPLY_WITHIN_MS, nowMs);
    await Promise.all([written, room]);
  }

  /** Undefined if all that have been answered have been applied. It never fails. */
  apply(): Promise<unknown> | undefined {
    const { batch, applying } = this;
    if (batch) {
      this.batch = undefined;
      this.timer.stop();
      batch.applied = this.store(batch);
      applying.push(batch.applied.then(() => void applying.shift()));
    }
    return applying.at(-1);
  }

  /** Replaces the webhooks that could not be applied with what `change` makes of them. */
  rewriteKept(change: (entries: InboxEntry[]) => Promise<InboxEntry[]>): Promise<void> {
    return this.rewriting.add(async () => {
      await Promise.all(this.tidying);
      await this.retrying.run();
      await Promise.all(this.tidying);
      if (this.leftOver.length > 0)
        throw new FairlaneError('unavailable', 'Some webhooks are still to be applied. Try again.');
      for (const filed of [...this.kept]) await this.replace(filed, await change(filed.entries));
    });
  }

  async stop(): Promise<void> {
    this.isShut = true;
    await Promise.all([this.apply(), this.retrying.stop(), this.rewriting.onIdle()]);
    await Promise.all(this.tidying);
  }

  private filed(number: number, entries: InboxEntry[]): Filed {
    return { number, file: this.fileAt(this.prefix + number), entries };
  }

  private async applyUnwritten(batch: Batch, error: Error): Promise<void> {
    this.shut(error);
    void this.apply();
    if (!(await batch.applied)) throw new FairlaneError('unavailable', 'The webhook could not be stored. Try again.');
  }

  private async store(filed: Filed): Promise<boolean> {
    const { number, file, entries } = filed;
    const left = await this.context.store.webhooks.applyInbox(entries).catch(() => undefined);
    // A file is not read again while it may still be written to.
    const tidying = left ? this.replace(filed, left) : file.close().finally(() => this.leftOver.push(number));
    const tidied = tidying.catch((error: Error) => this.shut(error));
    this.tidying.add(tidied);
    void tidied.then(() => this.tidying.delete(tidied));
    return left?.length === 0;
  }

  /** What the store cannot apply is kept for the next start. Any more like it are better refused, and posted again. */
  private async replace(filed: Filed, left: InboxEntry[]): Promise<void> {
    try {
      if (left.length > 0) {
        this.isShut = true;
        const next = this.filed(++this.lastNumber, left);
        this.kept.add(next);
        await next.file.append(linesOf(left)).finally(() => next.file.close());
      }
      await filed.file.remove();
      this.kept.delete(filed);
    } catch (error) {
      this.kept.add(filed);
      throw error;
    }
  }

  private async retry(): Promise<boolean> {
    for (const number of this.leftOver.splice(0)) {
      try {
        await this.store(this.filed(number, entriesIn(readFileSync(this.prefix + number, 'utf8'))));
      } catch (error) {
        this.shut(error as Error);
      }
    }
    return false;
  }

  private shut({ message: cause }: Error): void {
    if (!this.isShut)
      this.context.log.warn({ cause }, 'the inbox cannot be used, so webhooks go straight to the store');
    this.isShut = true;
  }
}
