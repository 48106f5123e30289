import {
  type Hold,
  holdKey,
  isOnOneNumber,
  isOnTemplates,
  OUTAGE,
  type ProbedHold,
  probeDelayMs,
  stillApplies,
} from '../core/hold.js';
import type { Scheduler } from '../core/scheduler/scheduler.js';
import type { Context } from '../runtime/context.js';
import type { StoredHold } from './queries/holds.js';

export interface ActiveHold extends ProbedHold, Pick<StoredHold, 'confirmMs'> {
  /** Requests vanish without an answer. A message is risked as a probe only once a harmless call gets one. */
  losesRequests: boolean;
  healthTimer: NodeJS.Timeout | undefined;
  /** Runs while an accepted probe may yet be refused by webhook, and then ends the hold. */
  confirmTimer: NodeJS.Timeout | undefined;
}

/** What else is known of the refusal that calls for a hold. */
export type RefusalDetails = Partial<Pick<ActiveHold, 'confirmMs' | 'losesRequests'>> & {
  retryAfterMs?: number | undefined;
};

/** The holds on this node's accounts and numbers: placed in the scheduler, probed, and kept in the store for a restart. */
export class Holds {
  private readonly active = new Map<string, ActiveHold>();
  /** For each hold, the latest write that the store has refused or not yet answered. */
  private readonly unstored = new Map<string, () => Promise<void>>();

  constructor(
    private readonly context: Context,
    private readonly scheduler: Scheduler,
    /** Whether the provider answers a call that sends nothing. */
    private readonly healthCheck: (number: string) => Promise<boolean>,
    private readonly changed: () => void,
  ) {}

  all(): ActiveHold[] {
    return [...this.active.values()];
  }

  hasOutage(number: string): boolean {
    return this.scheduler.numbers.get(number)?.holds.some(({ hold }) => hold.cause === OUTAGE) ?? false;
  }

  place(hold: Hold, { retryAfterMs, confirmMs = 0, losesRequests = false }: RefusalDetails): void {
    const nowMs = hold.sinceMs;
    const known = this.active.get(holdKey(hold));
    const held = known ?? this.attach(hold);
    const isChange = !known || known.hold.cause !== hold.cause || retryAfterMs !== undefined;
    held.hold = { ...hold, sinceMs: held.hold.sinceMs };
    held.losesRequests = losesRequests;
    const waitsLonger = confirmMs > held.confirmMs;
    if (waitsLonger) held.confirmMs = confirmMs;
    // Requests that were already in flight report the same cause again. A webhook may also answer a probe.
    if (isChange || (confirmMs > 0 && held.confirmTimer))
      this.probeAfter(held, retryAfterMs ?? probeDelayMs(held.hold, nowMs));
    if (!isChange && !waitsLonger) return;
    const stored = { ...held.hold, probeAtMs: nowMs + (retryAfterMs ?? 0), confirmMs: held.confirmMs };
    void this.store(holdKey(stored), () => this.context.store.node.saveHold(stored));
  }

  /** `passed` ends the hold, `failed` goes on with it, and `void` showed nothing either way. */
  probed(probe: ProbedHold, result: 'passed' | 'failed' | 'void'): void {
    const held = this.active.get(holdKey(probe.hold));
    if (held !== probe) return;
    if (result === 'passed' && held.confirmMs > 0) {
      held.confirmTimer ??= setTimeout(() => this.lift(held), held.confirmMs);
      // That person's phone may be off, and the next one's delivery would end the wait too.
      this.allowProbe(held, probeDelayMs(held.hold, this.context.clock.nowMs()));
    } else if (result === 'passed') this.lift(held);
    else if (result === 'void') this.allowProbe(held, 0);
    else if (held.probeAtMs === Infinity) this.probeAfter(held, probeDelayMs(held.hold, this.context.clock.nowMs()));
  }

  /** A probe was delivered, so no refusal of it is to be waited for. */
  confirm(concerns: (hold: Hold) => boolean): void {
    for (const held of this.all()) if (held.confirmTimer && concerns(held.hold)) this.lift(held);
  }

  /** For holds that were kept in the store. The scheduler has no part in those on templates. */
  restore({ probeAtMs, confirmMs, ...hold }: StoredHold): void {
    if (isOnTemplates(hold) || this.active.has(holdKey(hold))) return;
    const held = this.attach(hold);
    held.confirmMs = confirmMs;
    if (stillApplies(hold, this.context.settings)) this.probeAfter(held, probeAtMs - this.context.clock.nowMs());
    else this.lift(held);
  }

  /** A token may have been replaced, so there is no reason to wait for the next probe. */
  probeNow(concerns: (hold: Hold) => boolean): void {
    for (const held of this.all()) if (concerns(held.hold) && held.probeAtMs !== Infinity) this.allowProbe(held, 0);
  }

  lift(held: ActiveHold): void {
    this.detach(held);
    void this.store(holdKey(held.hold), () => this.context.store.node.dropHold(held.hold));
  }

  /** After a change of settings. */
  liftOutdated(): void {
    for (const held of this.all()) if (!stillApplies(held.hold, this.context.settings)) this.lift(held);
  }

  /** Status and alerts come from the store, so a write that it refused is made again. */
  async catchUp(): Promise<void> {
    await Promise.all([...this.unstored].map(([name, write]) => this.store(name, write)));
  }

  /** Leaves the hold in the store, for the account's next owner. */
  detach(held: ActiveHold): void {
    stopTimers(held);
    this.active.delete(holdKey(held.hold));
    const owner = this.schedulerOf(held.hold);
    if (owner) owner.holds = owner.holds.filter((other) => other !== held);
    this.markDirty(held.hold);
  }

  private store(name: string, write: () => Promise<void>): Promise<unknown> {
    this.unstored.set(name, write);
    return write().then(
      () => this.unstored.get(name) === write && this.unstored.delete(name),
      () => {},
    );
  }

  private attach(hold: Hold): ActiveHold {
    const held: ActiveHold = {
      hold,
      probeAtMs: Infinity,
      confirmMs: 0,
      losesRequests: false,
      healthTimer: undefined,
      confirmTimer: undefined,
    };
    this.active.set(holdKey(hold), held);
    const owner = this.schedulerOf(hold);
    if (owner) owner.holds = [...owner.holds, held];
    return held;
  }

  private probeAfter(held: ActiveHold, delayMs: number): void {
    stopTimers(held);
    if (!held.losesRequests) {
      this.allowProbe(held, delayMs);
      return;
    }
    held.probeAtMs = Infinity;
    held.healthTimer = setTimeout(async () => {
      const answers = await this.healthCheck(held.hold.subject);
      this.probed(held, answers ? 'void' : 'failed');
    }, delayMs);
  }

  private allowProbe(held: ActiveHold, delayMs: number): void {
    held.probeAtMs = this.context.clock.elapsedMs() + delayMs;
    this.markDirty(held.hold);
  }

  private schedulerOf(hold: Hold): { holds: readonly ProbedHold[] } | undefined {
    return isOnOneNumber(hold) ? this.scheduler.numbers.get(hold.subject) : this.scheduler.accounts.get(hold.account);
  }

  private markDirty({ account }: Hold): void {
    this.scheduler.accounts.get(account)?.markNumbersDirty();
    this.changed();
  }
}

function stopTimers(held: ActiveHold): void {
  clearTimeout(held.healthTimer);
  clearTimeout(held.confirmTimer);
  held.confirmTimer = undefined;
}
