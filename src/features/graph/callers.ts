import type { Draft } from '../../core/draft.js';
import type { Ending } from '../../core/ending.js';
import { parseId } from '../../core/ids.js';
import { FairlaneError } from '../../core/refusal.js';
import { WakeTimer } from '../../runtime/wake-timer.js';
import type { Engine } from '../../service/engine.js';
import { enqueue } from '../messages/send.js';

/** Between nodes a notice can be lost, or can come before we know the message's id. */
const POLL_MS = 250;
/** Thousands may be waiting for a number's rate, so they take turns. */
const POLLED_AT_ONCE = 100;
/** For the store to take an outcome, after the last request has timed out. */
const GRACE_MS = 10_000;

interface Waiter {
  /** From then on, the message must not leave. */
  giveUpAtMs: number;
  answer(ending: Ending): void;
}

/** The callers of the Graph route that wait on this node for their messages to end. */
export class GraphCallers {
  private readonly waiting = new Map<number, Waiter>();
  /** These do not wait for their turn: they are new, or another node has ended them. */
  private readonly polledNext = new Set<number>();
  private readonly calls = new Set<Promise<Ending>>();
  private readonly timer = new WakeTimer(() => void this.review());
  private pollAtMs = 0;
  private closing = false;

  constructor(private readonly engine: Engine) {
    engine.client.on('notice', (notice) => {
      if (notice.kind !== 'answered' || !this.waiting.has(notice.id)) return;
      if (notice.ending) return this.answer(notice.ending);
      this.polledNext.add(notice.id);
      this.reviewIn(0);
    });
  }

  /** Queues the message, and resolves when it has ended. A request in flight is always waited for. */
  async send(draft: Draft, hangUp: AbortSignal): Promise<Ending> {
    if (this.closing) throw new FairlaneError('unavailable', 'fairlane is stopping. Try again.');
    const call = this.queueAndWait(draft, hangUp);
    this.calls.add(call);
    return call.finally(() => this.calls.delete(call));
  }

  /** Gives up all that is queued, and resolves when every caller has an answer. */
  async close(): Promise<void> {
    this.closing = true;
    this.reviewIn(0);
    await Promise.allSettled(this.calls);
    this.timer.stop();
  }

  private async queueAndWait(draft: Draft, hangUp: AbortSignal): Promise<Ending> {
    const { store, clock, settings } = this.engine;
    const giveUpAtMs = clock.elapsedMs() + settings.graphWaitMs;
    const [message] = await enqueue(store, { drafts: [draft], inBatch: false });
    return new Promise((answer) => {
      const waiter = { giveUpAtMs, answer };
      const giveUpNow = (): void => {
        waiter.giveUpAtMs = Math.min(giveUpAtMs, clock.elapsedMs());
        this.reviewIn(0);
      };
      const id = parseId('msg', message?.id as string) as number;
      this.waiting.set(id, waiter);
      this.polledNext.add(id);
      this.reviewIn(POLL_MS);
      if (hangUp.aborted || this.closing) giveUpNow();
      else hangUp.addEventListener('abort', giveUpNow);
    });
  }

  private async review(): Promise<void> {
    const { store, clock, settings } = this.engine;
    this.answerInDoubt(this.givenUpBy(clock.elapsedMs() - settings.sendTimeoutMs - GRACE_MS));
    if (this.waiting.size === 0) return;
    this.reviewIn(POLL_MS);
    const overdue = this.givenUpBy(this.closing ? Infinity : clock.elapsedMs());
    try {
      if (overdue.length > 0) await store.graph.abandon(overdue);
      const ids = [...new Set([...this.polledNext, ...overdue, ...this.nextPolled()])].filter((id) =>
        this.waiting.has(id),
      );
      this.polledNext.clear();
      if (ids.length > 0) for (const ending of await store.graph.collect(ids)) this.answer(ending);
    } catch {
      // The store has logged why. It is asked again at the next review, unless there is no time for one.
      if (this.closing) this.answerInDoubt(overdue);
    }
  }

  private nextPolled(): number[] {
    const nowMs = this.engine.clock.elapsedMs();
    if (nowMs < this.pollAtMs) return [];
    this.pollAtMs = nowMs + POLL_MS / 2;
    const next = [...this.waiting].slice(0, POLLED_AT_ONCE);
    for (const [id, waiter] of next) {
      this.waiting.delete(id);
      this.waiting.set(id, waiter);
    }
    return next.map(([id]) => id);
  }

  private reviewIn(delayMs: number): void {
    const nowMs = this.engine.clock.elapsedMs();
    if (this.waiting.size > 0) this.timer.wakeAt(nowMs + delayMs, nowMs);
  }

  private givenUpBy(atMs: number): number[] {
    return [...this.waiting].filter(([, { giveUpAtMs }]) => giveUpAtMs <= atMs).map(([id]) => id);
  }

  /** When the store cannot say, nothing can be promised. */
  private answerInDoubt(ids: number[]): void {
    for (const id of ids) this.answer({ id, state: 'unknown', reason: null });
  }

  private answer(ending: Ending): void {
    this.waiting.get(ending.id)?.answer(ending);
    this.waiting.delete(ending.id);
    this.polledNext.delete(ending.id);
  }
}
