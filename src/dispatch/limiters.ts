import { setImmediate } from 'node:timers/promises';
import Bottleneck from 'bottleneck';
import type { Budget } from '../core/scheduler/budget.js';

const REFILL_MS = 1000;
/** Making or closing a limiter takes a moment, and ten thousand numbers may all start at once. */
const MAX_AT_ONCE = 32;

interface Limiter {
  bottleneck: Bottleneck;
  perSecond: number;
  /** What the system's clock read, less the monotonic one, when it was made. */
  skewMs: number;
  isAsking: boolean;
  grantedAtMs: number;
}

const skewMs = (): number => Date.now() - performance.now();

/**
 * The only source of tokens: for each number, one Bottleneck holds the rate less the reserve, and one the reserve.
 * A job weighs as much as the tokens that it grants, since a job for each message would top out near 400 a second.
 */
export class Limiters {
  private readonly limiters = new Map<Budget, Limiter>();
  private readonly reviewer = setInterval(() => void this.review(), REFILL_MS);

  constructor(private readonly granted: () => void) {}

  /** Takes from the set those that it has asked for. */
  ask(budgets: Set<Budget>): void {
    let asks = 0;
    for (const budget of budgets) {
      if (asks++ === MAX_AT_ONCE) return;
      budgets.delete(budget);
      if (budget.wantsGrant) this.askFor(budget);
    }
  }

  async stop(): Promise<void> {
    clearInterval(this.reviewer);
    await Promise.all([...this.limiters.keys()].map((budget) => this.close(budget)));
  }

  private askFor(budget: Budget): void {
    const known = this.limiters.get(budget);
    const limiter = known && isCurrent(known, budget) ? known : this.open(budget);
    if (limiter.isAsking) return;
    limiter.isAsking = true;
    const weight = budget.grantSize;
    const grant = async (): Promise<void> => {
      limiter.isAsking = false;
      limiter.grantedAtMs = performance.now();
      budget.grant(weight);
      this.granted();
    };
    // It rejects only when its limiter has been closed.
    limiter.bottleneck.schedule({ weight }, grant).catch(() => {});
  }

  /** In place of the one before, since `updateSettings` would end its refills. */
  private open(budget: Budget): Limiter {
    void this.close(budget);
    const { perSecond } = budget;
    const bottleneck = new Bottleneck({
      reservoir: perSecond,
      reservoirRefreshAmount: perSecond,
      // It refills on the first heartbeat after the interval. Were the two equal, a timer's rounding could skip a second.
      heartbeatInterval: REFILL_MS,
      reservoirRefreshInterval: REFILL_MS / 2,
    });
    const limiter = { bottleneck, perSecond, skewMs: skewMs(), isAsking: false, grantedAtMs: 0 };
    this.limiters.set(budget, limiter);
    return limiter;
  }

  private async close(budget: Budget): Promise<void> {
    const limiter = this.limiters.get(budget);
    this.limiters.delete(budget);
    await Promise.all([limiter?.isAsking && limiter.bottleneck.stop(), limiter?.bottleneck.disconnect()]);
  }

  /** A limiter that has been refilled since its last grant is as good as a new one, and its timer is not free. */
  private async review(): Promise<void> {
    let reviewed = 0;
    for (const [budget, limiter] of this.limiters) {
      if (limiter.isAsking && budget.wantsGrant) this.askFor(budget);
      else if (performance.now() - limiter.grantedAtMs > REFILL_MS) void this.close(budget);
      if (++reviewed % MAX_AT_ONCE === 0) await setImmediate();
    }
  }
}

/** Bottleneck reads the system's clock, and would wait out however far that was set back. */
function isCurrent(limiter: Limiter, budget: Budget): boolean {
  return limiter.perSecond === budget.perSecond && limiter.skewMs - skewMs() < REFILL_MS / 4;
}
