import type { Block } from '../core/campaign.js';
import { ChurnMap } from '../core/churn-map.js';
import { PauseSet } from '../core/pause.js';
import { Alarm, Alarms } from '../core/scheduler/alarms.js';
import type { Stream, StreamKey, Turn } from '../core/scheduler/parts.js';
import { Ring } from '../core/scheduler/ring.js';
import type { Scheduler } from '../core/scheduler/scheduler.js';
import type { Clock } from '../runtime/clock.js';
import type { QueueHead } from '../store/notices.js';
import type { HeadRequest } from './queries/heads.js';

const FEWEST_HEADS = 16;
const MAX_HEADS = 1024;
/** A stream is read about this far ahead of its own pace. */
const AHEAD_MS = 200;

/** What is known of one stream that has something queued. */
export interface StreamReader {
  stream: Stream;
  /** Chosen, but not yet known to have begun. The store may still list them. */
  chosen: ChurnMap<number, true>;
  hasMore: boolean;
  /** `wanted` is a read to ask for, `asked` one under way, and `stale` one under way that may miss something. */
  read: 'none' | 'wanted' | 'asked' | 'stale';
  limit: number;
  readAtMs: number;
  takenSinceRead: number;
  /** As time of day. */
  oldestDueMs: number | undefined;
  block: Block | undefined;
  alarm: Alarm;
}

export type QuotaWait = [StreamKey, Block];

/** Keeps the scheduler supplied with the front of each stream. Memory follows the streams, never the backlog. */
export class ReadAhead {
  readonly readers = new Map<number, StreamReader>();
  readonly alarms = new Alarms();
  pauses = new PauseSet([]);
  private readonly wanted = { urgent: new Ring<StreamReader>(), bulk: new Ring<StreamReader>() };

  constructor(
    private readonly scheduler: Scheduler,
    private readonly clock: Clock,
  ) {}

  /** Something was queued in the stream. */
  notice(key: StreamKey): void {
    const reader = this.readerOf(key);
    // With more behind the heads, the next refill finds it.
    if (!reader.hasMore || reader.read !== 'none') this.want(reader);
  }

  /** What was read of the stream may be void. */
  reread(key: StreamKey): void {
    const reader = this.readerOf(key);
    reader.stream.heads = [];
    this.want(reader);
  }

  /** Reads again each stream that is paused, or was. */
  setPauses(pauses: PauseSet): void {
    this.pauses = pauses;
    this.rereadWhere((key, block) => (block?.reason === 'paused') !== pauses.covers(key));
  }

  rereadWhere(concerns: (key: StreamKey, block: Block | undefined) => boolean): void {
    for (const { stream, block } of this.readers.values()) if (concerns(stream.key, block)) this.reread(stream.key);
  }

  accept(read: QueueHead): void {
    const isPaused = read.heads.length > 0 && this.pauses.covers(read.key);
    const { key, heads, hasMore, oldestDueMs, nextDueMs, block, rate }: QueueHead = isPaused
      ? { key: read.key, heads: [], hasMore: false, block: { reason: 'paused' } }
      : read;
    const reader = this.readerOf(key);
    const { chosen, stream } = reader;
    const wasStale = reader.read === 'stale';
    Object.assign(reader, { hasMore, oldestDueMs, block });
    if (reader.read !== 'wanted') reader.read = 'none';
    if (heads.length > 0) this.scheduler.setCampaignRate(stream, rate, this.clock.elapsedMs());
    this.scheduler.offer(
      stream,
      chosen.size > 0 ? heads.filter(({ id }) => !chosen.has(id)) : heads,
      this.clock.elapsedMs(),
    );
    this.sleepUntil(reader, block ? block.untilMs : nextDueMs);
    if (wasStale && !hasMore) this.want(reader);
    this.review(reader);
  }

  chose({ stream, id }: Turn): void {
    const reader = this.readers.get(stream.key.id) as StreamReader;
    reader.chosen.set(id, true);
    reader.takenSinceRead += 1;
    this.review(reader);
  }

  /** The store has begun the turn's attempt, or has turned it down. */
  decided({ stream, id }: Turn, block?: Block): void {
    const reader = this.readers.get(stream.key.id);
    if (reader?.stream !== stream) return;
    reader.chosen.delete(id);
    if (block) {
      Object.assign(reader, { block, hasMore: false });
      stream.heads = [];
      this.sleepUntil(reader, block.untilMs);
    }
    this.review(reader);
  }

  /** The reads to make now: all the urgent ones, and at most `maxBulk` others. */
  takeRequests(maxBulk: number): HeadRequest[] {
    const { urgent, bulk } = this.wanted;
    const requests: HeadRequest[] = [];
    for (let left = urgent.size + Math.min(bulk.size, maxBulk); left > 0; left--) {
      const reader = (urgent.take() ?? bulk.take()) as StreamReader;
      if (reader.read === 'wanted') requests.push(this.requestFor(reader));
    }
    return requests;
  }

  get wantsReads(): boolean {
    return this.wanted.bulk.size > 0;
  }

  /** The streams that wait for their tenant's `dailyMessages` or rate, or their campaign's rate. */
  *quotaWaits(): Generator<QuotaWait> {
    for (const { stream, block } of this.readers.values()) {
      if (block?.reason === 'quota') yield [stream.key, block];
      else if (stream.wasPaced && stream.heads.length > 0) yield [stream.key, { reason: 'quota' }];
    }
  }

  /** Forgets the streams on some numbers. */
  drop(concerns: (key: StreamKey) => boolean): void {
    for (const reader of this.readers.values()) if (concerns(reader.stream.key)) this.forget(reader);
  }

  /** After a failure of the store, which may have lost reads and undone what they showed. */
  rereadAll(): void {
    for (const reader of this.readers.values()) {
      if (reader.read !== 'wanted') reader.read = 'none';
      this.reread(reader.stream.key);
    }
  }

  private requestFor(reader: StreamReader): HeadRequest {
    const nowMs = this.clock.elapsedMs();
    const pace = (reader.takenSinceRead * AHEAD_MS) / Math.max(1, nowMs - reader.readAtMs);
    const limit = Math.ceil(Math.max(FEWEST_HEADS, Math.min(MAX_HEADS, reader.limit * 4, pace)));
    Object.assign(reader, { read: 'asked', limit, readAtMs: nowMs, takenSinceRead: 0 });
    const { id, lane } = reader.stream.key;
    if (lane !== 'bulk') return { stream: id, limit, isUrgent: true };
    // The read runs before the chosen ones begin, so it lists them too.
    return { stream: id, limit: limit + reader.chosen.size };
  }

  private review(reader: StreamReader): void {
    const { stream, hasMore, read, limit, chosen, block, alarm } = reader;
    if (read !== 'none') return;
    if (hasMore && stream.heads.length <= limit / 4) this.want(reader);
    else if (stream.heads.length === 0 && chosen.size === 0 && !block && alarm.atMs === Infinity) this.forget(reader);
  }

  private want(reader: StreamReader): void {
    if (reader.read === 'none') this.wanted[reader.stream.key.lane === 'bulk' ? 'bulk' : 'urgent'].add(reader);
    reader.read = reader.read === 'none' || reader.read === 'wanted' ? 'wanted' : 'stale';
  }

  private sleepUntil({ alarm }: StreamReader, timeMs: number | undefined): void {
    this.alarms.set(alarm, timeMs === undefined ? Infinity : this.clock.elapsedAt(timeMs));
  }

  private forget(reader: StreamReader): void {
    reader.stream.heads = [];
    reader.read = 'none';
    this.alarms.set(reader.alarm, Infinity);
    this.readers.delete(reader.stream.key.id);
  }

  private readerOf(key: StreamKey): StreamReader {
    const known = this.readers.get(key.id);
    if (known) return known;
    const reader: StreamReader = {
      stream: this.scheduler.openStream(key),
      chosen: new ChurnMap(),
      hasMore: false,
      read: 'none',
      limit: FEWEST_HEADS,
      readAtMs: -Infinity,
      takenSinceRead: 0,
      oldestDueMs: undefined,
      block: undefined,
      alarm: new Alarm(() => this.want(reader)),
    };
    this.readers.set(key.id, reader);
    return reader;
  }
}
