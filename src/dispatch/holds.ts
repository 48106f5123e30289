import { type Hold, OUTAGE, probeDelayMs, type Stop, stillApplies } from '../core/hold.js';
import type { Scheduler } from '../core/scheduler/scheduler.js';
import type { Context } from '../runtime/context.js';
import type { StoredHold } from './queries/holds.js';

/** Where the provider takes a message and fails it by webhook, an accepted probe counts only after this long. */
const CONFIRM_MS = 10_000;

export interface ActiveHold extends Stop {
  byWebhook: boolean;
  /** Requests vanish without an answer. A message is risked as a probe only once a harmless call gets one. */
  losesRequests: boolean;
  timer: NodeJS.Timeout | undefined;
}

export type Cause = Omit<Hold, 'sinceMs'> &
  Partial<Pick<ActiveHold, 'byWebhook' | 'losesRequests'>> & { retryAfterMs?: number | undefined };

const nameOf = ({ account, scope, subject }: Omit<Hold, 'sinceMs' | 'cause' | 'code'>): string =>
  `${account} ${scope} ${subject}`;

/** The holds on this node's accounts and numbers: placed in the scheduler, probed, and kept in the store for a restart. */
export class Holds {
  private readonly active = new Map<string, ActiveHold>();
  /** For each hold, the latest write that the store has refused or not yet answered. */
  private readonly unstored = new Map<string, () => Promise<void>>();

  constructor(
    private readonly context: Context,
    private readonly scheduler: Scheduler,
    /** Whether the provider answers a call that sends nothing. */
    private readonly knock: (number: string) => Promise<boolean>,
    private readonly changed: () => void,
  ) {}

  all(): ActiveHold[] {
    return [...this.active.values()];
  }

  hasOutage(number: string): boolean {
    return this.scheduler.numbers.get(number)?.stops.some(({ hold }) => hold.cause === OUTAGE) ?? false;
  }

  place({ retryAfterMs, byWebhook = false, losesRequests = false, ...cause }: Cause): void {
    const nowMs = this.context.clock.nowMs();
    const known = this.active.get(nameOf(cause));
    const stop = known ?? this.attach({ ...cause, sinceMs: nowMs });
    const isNews = !known || known.hold.cause !== cause.cause || retryAfterMs !== undefined;
    stop.hold = { ...stop.hold, ...cause };
    stop.losesRequests = losesRequests;
    stop.byWebhook ||= byWebhook;
    // Requests that were already in flight bring the same word again. A webhook may also answer a probe.
    if (isNews || (byWebhook && stop.timer)) this.probeAfter(stop, retryAfterMs ?? probeDelayMs(stop.hold, nowMs));
    if (!isNews) return;
    const stored = { ...stop.hold, probeAtMs: nowMs + (retryAfterMs ?? 0) };
    void this.store(nameOf(stored), () => this.context.store.node.saveHold(stored));
  }

  /** `passed` ends the hold, `failed` goes on with it, and `void` showed nothing either way. */
  probed(probe: Stop, result: 'passed' | 'failed' | 'void'): void {
    const stop = this.active.get(nameOf(probe.hold));
    if (stop !== probe) return;
    if (result === 'passed' && stop.byWebhook) {
      clearTimeout(stop.timer);
      stop.timer = setTimeout(() => this.lift(stop), CONFIRM_MS);
    } else if (result === 'passed') this.lift(stop);
    else if (result === 'void') this.allowProbe(stop, 0);
    else if (stop.probeAtMs === Infinity) this.probeAfter(stop, probeDelayMs(stop.hold, this.context.clock.nowMs()));
  }

  /** For holds that were kept in the store. The scheduler has no part in those on templates. */
  restore({ probeAtMs, ...hold }: StoredHold): void {
    if (hold.scope === 'template' || hold.scope === 'templates' || this.active.has(nameOf(hold))) return;
    const stop = this.attach(hold);
    if (stillApplies(hold, this.context.settings)) this.probeAfter(stop, probeAtMs - this.context.clock.nowMs());
    else this.lift(stop);
  }

  /** A token may have been replaced, so there is no reason to wait for the next probe. */
  probeNow(concerns: (hold: Hold) => boolean): void {
    for (const stop of this.all()) if (concerns(stop.hold) && stop.probeAtMs !== Infinity) this.allowProbe(stop, 0);
  }

  lift(stop: ActiveHold): void {
    this.detach(stop);
    void this.store(nameOf(stop.hold), () => this.context.store.node.dropHold(stop.hold));
  }

  /** After a change of settings. */
  liftOutdated(): void {
    for (const stop of this.all()) if (!stillApplies(stop.hold, this.context.settings)) this.lift(stop);
  }

  /** Status and alerts come from the store, so a write that it refused is made again. */
  async catchUp(): Promise<void> {
    await Promise.all([...this.unstored].map(([name, write]) => this.store(name, write)));
  }

  /** Leaves the hold in the store, for the account's next owner. */
  detach(stop: ActiveHold): void {
    clearTimeout(stop.timer);
    this.active.delete(nameOf(stop.hold));
    const desk = this.deskOf(stop.hold);
    if (desk) desk.stops = desk.stops.filter((other) => other !== stop);
    this.stir(stop.hold);
  }

  private store(name: string, write: () => Promise<void>): Promise<unknown> {
    this.unstored.set(name, write);
    return write().then(
      () => this.unstored.get(name) === write && this.unstored.delete(name),
      () => {},
    );
  }

  private attach(hold: Hold): ActiveHold {
    const stop: ActiveHold = { hold, probeAtMs: Infinity, byWebhook: false, losesRequests: false, timer: undefined };
    this.active.set(nameOf(hold), stop);
    const desk = this.deskOf(hold);
    if (desk) desk.stops = [...desk.stops, stop];
    return stop;
  }

  private probeAfter(stop: ActiveHold, delayMs: number): void {
    clearTimeout(stop.timer);
    stop.timer = undefined;
    if (!stop.losesRequests) {
      this.allowProbe(stop, delayMs);
      return;
    }
    stop.probeAtMs = Infinity;
    stop.timer = setTimeout(async () => {
      const answers = await this.knock(stop.hold.subject);
      this.probed(stop, answers ? 'void' : 'failed');
    }, delayMs);
  }

  private allowProbe(stop: ActiveHold, delayMs: number): void {
    stop.probeAtMs = this.context.clock.elapsedMs() + delayMs;
    this.stir(stop.hold);
  }

  private deskOf({ scope, account, subject }: Hold): { stops: readonly Stop[] } | undefined {
    return scope === 'account' ? this.scheduler.accounts.get(account) : this.scheduler.numbers.get(subject);
  }

  private stir({ account }: Hold): void {
    this.scheduler.accounts.get(account)?.stirNumbers();
    this.changed();
  }
}
