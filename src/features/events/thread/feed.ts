import { Concurrency } from '../../../core/concurrency.js';
import { EVENT_LANES, type FeedKey } from '../../../core/events.js';
import { WakeTimer } from '../../../runtime/wake-timer.js';
import type { FeedPage } from '../queries/feeds.js';
import type { Offer } from '../queries/log.js';
import type { FeedProgress } from '../queries/progress.js';
import { fromColumns, type Rendered } from '../queries/rendered.js';
import type { SignedEndpoint } from './endpoint.js';
import type { Poster, PostFailure } from './poster.js';
import type { FeedStore } from './protocol.js';

function concurrencyOf({ lane }: FeedKey): Concurrency {
  if (lane === EVENT_LANES.first) return new Concurrency(16, 0, 4000);
  if (lane === EVENT_LANES.urgentStatuses) return new Concurrency(8, 0);
  // The rest come in bursts, and a quick server needs no connection for each event of one.
  return new Concurrency(2, 200);
}

/** A few milliseconds of the store's thread. */
const PAGE = 128;
/** A read asks for little more than it expects, so that many feeds' reads can share a transaction. */
const SHORTEST_PAGE = 8;
/** Under a millisecond of this thread, and of the tenant's server, for which a customer's message may be waiting. */
const POSTS_AT_ONCE = 8;
const MAX_BATCH_CHARS = 500_000;
/** Each record of progress is a commit. After a crash, what was taken since the last one is posted again. */
const SETTLE_EVERY_MS = 250;
/** When the store has failed, or another node has the feed. */
const ASK_AGAIN_MS = 1000;
const CLOSE_AFTER_MS = 60_000;

export interface FeedHost {
  readonly store: FeedStore;
  readonly poster: Poster;
  /** The feeds that have requests open. */
  readonly busy: Set<Feed>;
  /** How many connections each of them may have. */
  readonly fairShare: number;
  closed(feed: Feed): void;
}

interface OpenRequest {
  events: Rendered[];
  isRetry: boolean;
}

type Unsettled = Omit<FeedProgress, keyof FeedKey | 'settled'>;
const nothingUnsettled = (): Unsettled => ({ taken: [], failed: [], lost: 0, error: undefined });

/** Delivers one lane of one destination: reads ahead, posts as the server allows, and records its progress. */
export class Feed {
  private concurrency: Concurrency;
  private readonly timer = new WakeTimer(() => this.work());

  /** Read, and not yet posted. */
  private fresh: Rendered[] = [];
  private retries: Rendered[] = [];
  private lastWasRetry = false;
  private readonly requests = new Set<OpenRequest>();
  /** The retries that were read, until their results have been recorded. */
  private readonly held = new Set<number>();

  private readTo = 0;
  private hasMore = true;
  /** How many events the feed had when it was last read to its end. */
  private total: number | undefined;
  /** How many it is known to have had, and how many of them have been read. */
  private heardTotal = 0;
  private readTotal: number | undefined;
  private reading: object | undefined;
  private readAtMs = 0;
  private retryAtMs = Infinity;
  private pausedUntilMs = 0;
  private isPausedByRetry = false;
  /** A server that refuses some events may well take the next new one. */
  private retriesPausedUntilMs = 0;

  private unsettled = nothingUnsettled();
  private settling: Promise<void> | undefined;
  private settleAtMs = Infinity;
  private activeAtMs = 0;

  constructor(
    readonly key: FeedKey,
    private endpoint: SignedEndpoint | undefined,
    private readonly host: FeedHost,
  ) {
    this.concurrency = concurrencyOf(key);
  }

  offer({ events, total }: Offer): void {
    if (this.total !== total - events.length || this.fresh.length >= PAGE) return;
    // A read may have found some of them already.
    for (const event of events) if (event.position > this.readTo) this.fresh.push(event);
    this.readTo = Math.max(this.readTo, (events.at(-1) as Rendered).position);
    this.total = total;
    this.readTotal = total;
  }

  /** With `total`, for new events only. */
  wake(total?: number): void {
    // Events that a server keeps refusing must not hold up a new one.
    if (this.isPausedByRetry) this.pausedUntilMs = 0;
    this.heardTotal = Math.max(this.heardTotal, total ?? 0);
    this.hasMore ||= total === undefined || total !== this.total;
    this.activeAtMs = performance.now();
    this.work();
  }

  /** Without an endpoint, it only finishes its open requests. */
  retarget(endpoint: SignedEndpoint | undefined): void {
    this.endpoint = endpoint;
    this.concurrency = concurrencyOf(this.key);
    this.pausedUntilMs = 0;
    this.retriesPausedUntilMs = 0;
    this.reread();
  }

  /** Forgets what was read ahead. */
  reread(): void {
    this.unread();
    this.wake();
  }

  /** Records all progress, once its requests have ended. */
  async finish(): Promise<void> {
    await this.settling;
    if (this.settleAtMs < Infinity) await this.settle();
  }

  private work(): void {
    const nowMs = performance.now();
    const { endpoint } = this;
    const isPaused = nowMs < this.pausedUntilMs;
    if (endpoint && !isPaused) this.post(endpoint, nowMs);
    const readAtMs = isPaused ? this.pausedUntilMs : endpoint ? this.readIfDue(endpoint, nowMs) : Infinity;
    if (!this.settling && nowMs >= this.settleAtMs) void this.settle();
    const retryAtMs = nowMs < this.retriesPausedUntilMs ? this.retriesPausedUntilMs : Infinity;
    const nextMs = Math.min(readAtMs, retryAtMs, this.settling ? Infinity : this.settleAtMs);

    const isBusy = isPaused || this.requests.size > 0 || this.reading || this.settling || this.settleAtMs < Infinity;
    const closeAtMs = isBusy ? Infinity : this.activeAtMs + CLOSE_AFTER_MS;
    if (nowMs < closeAtMs) this.timer.wakeAt(Math.min(nextMs, closeAtMs), nowMs);
    else {
      this.timer.stop();
      this.host.closed(this);
    }
  }

  private post(endpoint: SignedEndpoint, nowMs: number): void {
    const limit = Math.min(this.concurrency.limit, this.host.fairShare);
    const batch = endpoint.batch ?? 1;
    const mayRetry = nowMs >= this.retriesPausedUntilMs;
    for (let posted = 0; this.requests.size < limit; posted++) {
      const isRetry = mayRetry && this.retries.length > 0 && (this.fresh.length === 0 || !this.lastWasRetry);
      const waiting = isRetry ? this.retries : this.fresh;
      const willFill = !isRetry && waiting.length < batch && this.hasMore && this.requests.size > 0;
      if (waiting.length === 0 || willFill) return;
      if (posted === POSTS_AT_ONCE) return void this.timer.wakeAt(nowMs + 1, nowMs);
      this.lastWasRetry = isRetry;
      this.send(endpoint, waiting.splice(0, countForBatch(waiting, batch)), isRetry);
    }
  }

  private send(endpoint: SignedEndpoint, events: Rendered[], isRetry: boolean): void {
    const { concurrency, host } = this;
    const { round } = concurrency;
    const request = { events, isRetry };
    this.requests.add(request);
    host.busy.add(this);
    const ended = (failure: PostFailure | undefined, tookMs: number): void => {
      this.requests.delete(request);
      if (this.requests.size === 0) host.busy.delete(this);
      if (failure) this.fail(request, failure, concurrency.failed(round, failure.isOverload, Math.random()));
      else {
        this.retriesPausedUntilMs = 0;
        if (isRetry) for (const { position } of events) this.unsettled.taken.push(position);
        const ready = Math.floor((this.fresh.length + this.retries.length) / (endpoint.batch ?? 1));
        concurrency.succeeded(tookMs, ready > 0 ? ready + this.beyond / (endpoint.batch ?? 1) : 0);
      }
      this.settleSoon();
      this.work();
    };
    host.poster.post({ endpoint, events, ended });
  }

  private fail({ events, isRetry }: OpenRequest, { cause, isOverload }: PostFailure, pauseMs: number): void {
    for (const { position } of events) this.unsettled.failed.push(position);
    this.unsettled.error = cause;
    const nowMs = performance.now();
    if (pauseMs > 0 && !isOverload) this.retriesPausedUntilMs = nowMs + pauseMs;
    // With nothing waiting there is nothing to hold back, and the next new event is tried at once.
    const isIdle = this.fresh.length + this.retries.length === 0 && !this.hasMore && nowMs < this.retryAtMs;
    if (pauseMs === 0 || !isOverload || isIdle) return;
    this.pausedUntilMs = nowMs + pauseMs;
    this.isPausedByRetry = isRetry;
    this.unread();
  }

  private unread(): void {
    if (this.fresh[0]) this.readTo = this.fresh[0].position - 1;
    for (const { position } of this.retries) this.held.delete(position);
    this.fresh = [];
    this.retries = [];
    this.reading = undefined;
    this.total = undefined;
    this.heardTotal = 0;
    this.readTotal = undefined;
    this.hasMore = true;
  }

  /** About how many are left in the store. */
  private get beyond(): number {
    return this.readTotal === undefined ? PAGE : Math.max(0, this.heardTotal - this.readTotal);
  }

  /** Returns when to look again, unless an answer comes first. */
  private readIfDue({ batch = 1 }: SignedEndpoint, nowMs: number): number {
    if (this.reading) return Infinity;
    // A server that fails is sent little, so little is read for it.
    const wanted = this.concurrency.isDown ? batch : Math.max(PAGE, 2 * batch);
    const roomIn = ({ length }: Rendered[]): number => (length < wanted ? Math.min(wanted, PAGE) : 0);
    const [limit, retryLimit] = [roomIn(this.fresh), roomIn(this.retries)];
    const dueMs = Math.min(this.hasMore && limit > 0 ? 0 : Infinity, retryLimit > 0 ? this.retryAtMs : Infinity);
    const atMs = Math.max(dueMs, this.readAtMs);
    if (atMs > nowMs) return atMs;
    const expected = Math.max(SHORTEST_PAGE, 2 * this.beyond);
    void this.read(Math.min(limit, expected), this.retryAtMs <= nowMs ? retryLimit : 0);
    return Infinity;
  }

  private async read(limit: number, retryLimit: number): Promise<void> {
    const request = { ...this.key, after: this.readTo, limit, retryLimit, held: [...this.held] };
    this.reading = request;
    this.total = undefined;
    this.hasMore = false;
    this.retryAtMs = Infinity;
    const page = await this.host.store.read(request).catch(() => 'failed' as const);
    const isClaimed = page === undefined && (await this.claim());
    if (this.reading !== request) return;
    this.reading = undefined;
    if (typeof page === 'object') this.take(page);
    else {
      this.hasMore ||= page === 'failed' || isClaimed;
      if (!isClaimed) this.readAtMs = performance.now() + ASK_AGAIN_MS;
    }
    this.work();
  }

  private take(page: FeedPage): void {
    const { fresh, retries, readTo, hasMore, total, erased, lost, nextRetryInMs = Infinity } = page;
    const nowMs = performance.now();
    if (readTo > this.readTo || erased.length > 0) this.settleSoon();
    this.fresh.push(...fromColumns(fresh));
    this.retries.push(...retries);
    for (const position of [...erased, ...retries.map((each) => each.position)]) this.held.add(position);
    this.unsettled.taken.push(...erased);
    this.unsettled.lost += lost;
    this.readTo = readTo;
    this.heardTotal = Math.max(this.heardTotal, total);
    this.readTotal = total - page.beyond;
    this.hasMore ||= hasMore;
    this.total = hasMore ? undefined : total;
    this.retryAtMs = Math.min(this.retryAtMs, nowMs + nextRetryInMs);
  }

  private claim(): Promise<boolean> {
    return this.host.store.settle({ ...this.key, ...nothingUnsettled(), settled: 0 }).catch(() => false);
  }

  private settleSoon(): void {
    this.activeAtMs = performance.now();
    this.settleAtMs = Math.min(this.settleAtMs, this.activeAtMs + SETTLE_EVERY_MS);
  }

  /** The position before the first new event that has neither been taken nor failed. */
  private get settled(): number {
    let first = this.fresh[0]?.position ?? this.readTo + 1;
    for (const { events, isRetry } of this.requests)
      if (!isRetry) first = Math.min(first, events[0]?.position ?? first);
    return first - 1;
  }

  private settle(): Promise<void> {
    const { unsettled } = this;
    this.unsettled = nothingUnsettled();
    this.settleAtMs = Infinity;
    this.settling = this.host.store
      .settle({ ...this.key, ...unsettled, settled: this.settled })
      .then(
        (isOwn) => this.recorded(unsettled, isOwn),
        () => this.keep(unsettled),
      )
      .then(() => {
        this.settling = undefined;
        this.work();
      });
    return this.settling;
  }

  private recorded({ taken, failed }: Unsettled, isOwn: boolean): void {
    for (const position of [...taken, ...failed]) this.held.delete(position);
    // The next read learns when they are due.
    if (failed.length + taken.length > 0) this.retryAtMs = 0;
    if (isOwn) return;
    // Nothing was recorded, so it all starts again from the store's position, should the feed come back.
    this.unread();
    this.readTo = 0;
  }

  private keep({ taken, failed, lost, error }: Unsettled): void {
    const later = this.unsettled;
    this.unsettled = {
      taken: taken.concat(later.taken),
      failed: failed.concat(later.failed),
      lost: lost + later.lost,
      error: later.error ?? error,
    };
    this.settleAtMs = performance.now() + ASK_AGAIN_MS;
  }
}

/** Long events make a shorter batch, since servers commonly refuse a body of more than 1 MB. */
function countForBatch(waiting: Rendered[], batch: number): number {
  let count = 1;
  for (let chars = waiting[0]?.body.length ?? 0; count < batch; count++) {
    chars += waiting[count]?.body.length ?? Infinity;
    if (chars > MAX_BATCH_CHARS) break;
  }
  return count;
}
