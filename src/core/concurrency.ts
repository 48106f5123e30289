import { invariant } from './invariant.js';
import { backoffMs } from './retry.js';

/** Enough for the events of 1,000 messages a second, to a server that takes 100 ms. */
const MAX_CONCURRENCY = 512;
/** Answers may take twice their best time, and this much more, before the server counts as busy. */
const SLACK_MS = 25;
/** Answers within `SLACK_MS` are mostly waiting for a CPU, and more connections would only cost more of it. */
const PATIENCE_WHEN_QUICK = 5;
const AVERAGED_ANSWERS = 16;
/** One bad event says little about its server. This many rounds of nothing but failures do. */
const FAILED_ROUNDS_TO_PAUSE = 3;
const PAUSE = { firstMs: 500, maxMs: 30_000 };

/**
 * How many requests one server gets at a time. The limit doubles with each round of answers while they stay quick,
 * and falls by a quarter when they slow down, since more requests would then only queue there.
 */
export class Concurrency {
  /** Rises with the first failure among the requests that began in a round, so that they count as one. */
  round = 0;
  private size: number;
  private failedRounds = 0;
  private answers = 0;
  private averageMs = 0;
  private bestMs = Infinity;

  /** The limit grows only for a backlog that would take longer than `patienceMs` at the present one. */
  constructor(
    private readonly least: number,
    private readonly patienceMs = 0,
  ) {
    invariant(least >= 1 && least <= MAX_CONCURRENCY, 'the least concurrency is within the limits');
    this.size = least;
  }

  get limit(): number {
    return this.isFailing ? 1 : Math.floor(this.size);
  }

  get isFailing(): boolean {
    return this.failedRounds >= FAILED_ROUNDS_TO_PAUSE;
  }

  /** `waiting` counts the requests that the limit holds back. */
  succeeded(tookMs: number, waiting: number): void {
    this.failedRounds = 0;
    this.answers = Math.min(AVERAGED_ANSWERS, this.answers + 1);
    this.averageMs += (tookMs - this.averageMs) / this.answers;
    // At the least concurrency, slowness is the server's own.
    if (this.size <= this.least) this.bestMs = this.averageMs;
    // It takes a round to fall, since a round's quick answers all come back before its slow ones.
    else if (this.averageMs < this.bestMs) this.bestMs += (this.averageMs - this.bestMs) / this.size;
    const patienceMs = this.patienceMs * (this.bestMs < SLACK_MS ? PATIENCE_WHEN_QUICK : 1);
    if (this.averageMs > 2 * this.bestMs + SLACK_MS) this.size = Math.max(this.least, this.size - 0.25);
    else if (waiting * this.averageMs > this.size * patienceMs) this.size = Math.min(MAX_CONCURRENCY, this.size + 1);
  }

  /** Takes the round in which the request began. Returns for how long to send nothing. */
  failed(round: number, isOverload: boolean, jitter: number): number {
    if (round !== this.round) return 0;
    this.round += 1;
    this.failedRounds += 1;
    if (isOverload) this.size = Math.max(1, this.size / 2);
    if (!this.isFailing) return 0;
    this.size = this.least;
    return backoffMs(PAUSE, this.failedRounds - FAILED_ROUNDS_TO_PAUSE + 1, jitter);
  }
}
