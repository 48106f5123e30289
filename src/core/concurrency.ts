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
const FIRST_PAUSE_MS = 500;

/**
 * How many requests one server gets at a time. The limit doubles with each round of answers while they stay quick,
 * and falls by a quarter when they slow down, since more requests would then only queue there.
 */
export class Concurrency {
  /** Rises with the first failure among the requests that began in a round, so that they count as one. */
  round = 0;
  private size: number;
  /** In a row: rounds in which the server did not answer or asked for less, and those in which it refused what it got. */
  private readonly failedRounds = { overloaded: 0, refused: 0 };
  private answers = 0;
  private averageMs = 0;
  private bestMs = Infinity;

  /** The limit grows only for a backlog that would take longer than `patienceMs` at the present one. */
  constructor(
    private readonly least: number,
    private readonly patienceMs = 0,
    private readonly longestPauseMs = 30_000,
  ) {
    invariant(least >= 1 && least <= MAX_CONCURRENCY, 'the least concurrency is within the limits');
    this.size = least;
  }

  get limit(): number {
    return this.isDown ? 1 : Math.floor(this.size);
  }

  get isDown(): boolean {
    return this.failedRounds.overloaded >= FAILED_ROUNDS_TO_PAUSE;
  }

  /** `waiting` counts the requests that the limit holds back. */
  succeeded(tookMs: number, waiting: number): void {
    this.failedRounds.overloaded = 0;
    this.failedRounds.refused = 0;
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

  /** Takes the round in which the request began. Returns for how long to send nothing or, after a refusal, no retries. */
  failed(round: number, isOverload: boolean, jitter: number): number {
    if (round !== this.round) return 0;
    this.round += 1;
    const rounds = ++this.failedRounds[isOverload ? 'overloaded' : 'refused'];
    if (isOverload) this.size = Math.max(1, this.size / 2);
    else this.failedRounds.overloaded = 0;
    if (rounds < FAILED_ROUNDS_TO_PAUSE) return 0;
    this.size = this.least;
    const pause = { firstMs: FIRST_PAUSE_MS, maxMs: this.longestPauseMs };
    return backoffMs(pause, rounds - FAILED_ROUNDS_TO_PAUSE + 1, jitter);
  }
}
