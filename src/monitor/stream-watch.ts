import type { Block } from '../core/campaign.js';
import { isIntended } from '../core/explain.js';
import type { Stream, Turn } from '../core/scheduler/parts.js';
import { type Lane, perLane, type WaitReason } from '../core/words.js';
import type { Dispatcher } from '../dispatch/dispatcher.js';
import type { StreamReader } from '../dispatch/read-ahead.js';
import type { Clock } from '../runtime/clock.js';
import { eachInSlices } from '../runtime/turns.js';
import type { StreamRecord } from '../store/messages/streams.js';
import type { StreamCause } from './queries/causes.js';
import type { Bottleneck } from './schemas/status.js';
import { isOf } from './traffic.js';

export const SAMPLE_MS = 250;
/** A busy stream flaps between these, so one gives way to another only when it has not been seen for a while. */
const FLAPPING = new Set<WaitReason | ''>(['', 'turn', 'slots', 'number_rate', 'account_rate']);
const DAMPING_MS = 2000;
/** A probe that failed is back in its stream well within this time. */
const REQUEUE_MS = 2000;

/** A stream with messages that should be going now. */
export interface StreamWait {
  tenant: string;
  number: string;
  lane: Lane;
  waitMs: number;
  cause: Bottleneck;
}

interface Watched {
  cause: WaitReason | '';
  causedAtMs: number;
  confirmedAtMs: number;
  /** A stream is not late for the time before it was resumed or its window opened. */
  freedAtMs: number;
  wasPaused: boolean;
}

/** A stream whose latest attempts were all turned back. */
interface Stuck {
  stream: Stream;
  /** When the first of those messages fell due. */
  dueMs: number;
  triedAtMs: number;
}

/** Samples what each stream is waiting for. Only changes are recorded, so the cost follows streams and not messages. */
export class StreamWatch {
  /** To be stored. */
  readonly changes: StreamCause[] = [];
  /** While this holds, a want of slots is put down to the store. */
  commitsAreSlow = false;
  private readonly watched = new Map<number, Watched>();
  private readonly stuck = new Map<number, Stuck>();

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly clock: Clock,
    private readonly active: { note(waiting: { number: string }): void },
  ) {}

  /** A probe that fails is queued again as due now. Without this, each would make the stream's wait start anew. */
  wasHeld({ stream, atMs }: Turn, waitMs = 0): void {
    const triedAtMs = this.clock.elapsedMs();
    const dueMs = this.clock.nowMs() - (triedAtMs - atMs) - waitMs;
    const known = this.stuck.get(stream.key.id);
    this.stuck.set(stream.key.id, { stream, dueMs: Math.min(dueMs, known?.dueMs ?? dueMs), triedAtMs });
  }

  gotThrough({ stream }: Turn): void {
    if (this.stuck.size > 0) this.stuck.delete(stream.key.id);
  }

  /** Returns whether anything could change without a step of the dispatcher. */
  async sample(): Promise<boolean> {
    const { readers } = this.dispatcher.readAhead;
    const nowMs = this.clock.nowMs();
    let isLive = false;
    await eachInSlices(readers, ([id, reader]) => {
      if (this.watched.has(id) || !this.causeOf(reader)) return;
      this.watched.set(id, { cause: '', causedAtMs: 0, confirmedAtMs: 0, freedAtMs: nowMs, wasPaused: false });
    });
    await eachInSlices(this.stuck, ([id, { stream, triedAtMs }]) => {
      if (readers.has(id)) return;
      if (stream.queue.number.slots.total > 0 || this.clock.elapsedMs() - triedAtMs < REQUEUE_MS) isLive = true;
      else this.stuck.delete(id);
    });
    await eachInSlices(this.watched, ([id, watched]) => {
      const reader = readers.get(id);
      this.observe(id, watched, reader ? this.causeOf(reader) : '', nowMs);
      if (watched.cause === '') this.watched.delete(id);
      else isLive ||= !isIntended(watched.cause);
    });
    return isLive;
  }

  /** The longest wait of each tenant in each lane. */
  async waits(whose?: string): Promise<StreamWait[]> {
    const nowMs = this.clock.nowMs();
    const longest = perLane(() => new Map<string, StreamWait>());
    await eachInSlices(this.dispatcher.readAhead.readers.values(), (reader) => {
      const wait = isOf(reader.stream.key, whose) && this.waitOf(reader, nowMs);
      if (!wait) return;
      this.active.note(wait);
      if (wait.waitMs > (longest[wait.lane].get(wait.tenant)?.waitMs ?? -1)) longest[wait.lane].set(wait.tenant, wait);
    });
    return [...longest.critical.values(), ...longest.interactive.values(), ...longest.bulk.values()];
  }

  /** By campaign, the blocks that its own record does not show: the daily limit, a held template, an upload. */
  blocks(): [campaign: number, Block][] {
    const blocks: [number, Block][] = [];
    for (const { stream, block } of this.dispatcher.readAhead.readers.values())
      if (block && !isIntended(block.reason)) blocks.push([(stream.key as StreamRecord).campaign, block]);
    return blocks;
  }

  private waitOf(reader: StreamReader, nowMs: number): StreamWait | undefined {
    const present = this.causeOf(reader);
    if (!present || isIntended(present)) return undefined;
    const { id, tenant, number, lane, campaign } = reader.stream.key as StreamRecord;
    const watched = this.watched.get(id);
    const freedAtMs = watched && !isIntended(watched.cause) ? watched.freedAtMs : nowMs;
    const headDueMs = Math.max(reader.oldestDueMs ?? freedAtMs, reader.stream.heads.at(-1)?.dueAtMs ?? 0);
    const dueMs = Math.min(headDueMs, this.stuck.get(id)?.dueMs ?? Infinity);
    const isFreed = campaign !== 0 || watched?.wasPaused || isIntended(watched?.cause);
    const waitMs = Math.max(0, Math.round(nowMs - (isFreed ? Math.max(dueMs, freedAtMs) : dueMs)));
    const cause = watched?.cause && FLAPPING.has(present) && FLAPPING.has(watched.cause) ? watched.cause : present;
    return { tenant, number, lane, waitMs, cause: cause === 'slots' && this.commitsAreSlow ? 'store' : cause };
  }

  private causeOf({ block, stream, hasMore }: StreamReader): WaitReason | '' {
    if (block) return block.reason;
    return stream.heads.length > 0 || hasMore ? this.dispatcher.scheduler.causeOfWait(stream) : '';
  }

  private observe(id: number, watched: Watched, seen: WaitReason | '', nowMs: number): void {
    if (seen !== watched.cause) {
      const isFlap = watched.cause !== '' && FLAPPING.has(watched.cause) && FLAPPING.has(seen);
      if (isFlap && nowMs - watched.confirmedAtMs < DAMPING_MS) return;
      const atMs = Math.max(watched.causedAtMs + 1, isFlap ? watched.confirmedAtMs + SAMPLE_MS : nowMs);
      this.changes.push([id, atMs, seen]);
      if (isIntended(watched.cause)) Object.assign(watched, { freedAtMs: nowMs, wasPaused: true });
      Object.assign(watched, { cause: seen, causedAtMs: atMs });
    }
    watched.confirmedAtMs = nowMs;
  }
}
