import { HEARTBEAT_MS, TRUSTED_MS } from '../core/leases.js';
import type { NumberScheduler } from '../core/scheduler/number-scheduler.js';
import type { Context } from '../runtime/context.js';
import { Repeater } from '../runtime/repeater.js';
import type { Dispatcher } from './dispatcher.js';
import type { HeldLease, Holdings } from './queries/leases.js';

/** Notices between nodes can be lost, so every few heartbeats the leases and the backlog are looked at anyway. */
const REVIEW_EVERY_BEATS = 3;
const HAND_OVER_POLL_MS = 20;
/** A review reads every lease. Up to this many, that takes about a millisecond. */
const FEW_ACCOUNTS = 200;

/** Keeps the leases on this node's accounts, and lets the dispatcher send for exactly those. */
export class Ownership {
  /** By account. One that is leaving, or that the dispatcher does not send for, is being handed over. */
  private held = new Map<string, HeldLease>();
  private readonly heartbeat = new Repeater(HEARTBEAT_MS, () => this.beat());
  private handingOver: Promise<void> | undefined;
  private beats = 0;
  /** A store that is not shared needs a heartbeat only when something has changed. */
  private isOutdated = true;
  private isRetiring = false;

  constructor(
    private readonly context: Context,
    private readonly dispatcher: Dispatcher,
    private readonly shared: boolean,
  ) {}

  /** After the start, or when accounts or nodes have come or gone. */
  refresh(): Promise<void> {
    this.isOutdated = true;
    return this.heartbeat.run();
  }

  /** After one account has come or gone. Among many it waits for the next heartbeat, which serves a whole burst. */
  async refreshSoon(): Promise<void> {
    this.isOutdated = true;
    if (this.context.settings.accounts.size <= FEW_ACCOUNTS) await this.heartbeat.run();
  }

  /** Before the dispatcher stops. Each account goes once its own requests have ended, not after the slowest. */
  async retire(): Promise<void> {
    const { sendingFor, leaving } = this.dispatcher;
    this.isRetiring = true;
    for (const account of sendingFor) leaving.add(account);
    void this.refresh();
    for (this.stopDrained(); leaving.size > 0; this.stopDrained()) await pollInterval();
  }

  /** After the dispatcher has stopped. */
  async stop(): Promise<void> {
    await this.heartbeat.stop();
    this.held.clear();
    await this.handingOver;
    await this.context.store.leases.leave(this.quietMs).catch(() => {});
  }

  private get quietMs(): number {
    return this.context.clock.elapsedMs() - this.dispatcher.lastWriteMs;
  }

  private async beat(): Promise<boolean> {
    if (!this.shared && !this.isOutdated) return false;
    const { store, clock } = this.context;
    const startedAtMs = clock.elapsedMs();
    const review = ++this.beats % REVIEW_EVERY_BEATS === 0 || this.isOutdated;
    this.isOutdated = false;
    try {
      const { nowMs, holdings } = await store.leases.heartbeat({ review, retiring: this.isRetiring });
      if (this.shared) clock.follow(nowMs, startedAtMs);
      this.dispatcher.trustedUntilMs = this.shared ? startedAtMs + TRUSTED_MS : Infinity;
      if (holdings) this.adopt(holdings);
      this.dispatcher.wake();
      const pauses = review && this.dispatcher.refreshPauses();
      // Only at the start: later on, a slow read must not make the next renewal late.
      if (this.beats === 1) await pauses;
    } catch {
      this.isOutdated = true;
    }
    return false;
  }

  private adopt({ leases, holds }: Holdings): void {
    const { sendingFor, leaving } = this.dispatcher;
    const isNew = ({ account, epoch }: HeldLease): boolean => this.held.get(account)?.epoch !== epoch;
    const isWanted = ({ isSurplus }: HeldLease): boolean => !isSurplus && !this.isRetiring;
    const gained = leases.filter((lease) => isWanted(lease) && isNew(lease));
    // An account that was lost and has come back starts afresh, since another node may have had it meanwhile.
    const kept = new Set(leases.flatMap((lease) => (isNew(lease) ? [] : lease.account)));
    for (const lease of leases) if (!isWanted(lease) && sendingFor.has(lease.account)) leaving.add(lease.account);
    this.stopSendingFor((account) => !kept.has(account) || this.isDrained(account));
    for (const { account, waitMs } of gained) {
      sendingFor.add(account);
      for (const { tokens } of this.numbersOf(account)) tokens.blockUntil(this.context.clock.elapsedMs() + waitMs);
    }
    for (const hold of holds) if (sendingFor.has(hold.account)) this.dispatcher.holds.restore(hold);
    for (const tenant of this.context.settings.tenants.values()) if (tenant.rate) this.dispatcher.setTenant(tenant);
    this.held = new Map(leases.map((lease) => [lease.account, lease]));
    if (this.outgoing().length > 0) this.handingOver ??= this.handOver();
    // Not awaited: a long queue of background work must not make the next renewal late.
    void this.readBacklog();
  }

  /** For streams that this node did not know how to serve when it heard of them. */
  async readBacklog(): Promise<void> {
    try {
      for (const key of await this.context.store.dispatch.backlog()) this.dispatcher.takeNotice({ kind: 'ready', key });
    } catch {
      this.isOutdated = true;
    }
  }

  /** A leaving account's urgent lanes go on while it has bulk in flight, since one request can take `sendTimeout`. */
  private isDrained(account: string): boolean {
    const { leaving, trustedUntilMs } = this.dispatcher;
    if (!leaving.has(account)) return false;
    const maySend = this.context.clock.elapsedMs() < trustedUntilMs;
    return !maySend || this.numbersOf(account).every(({ slots }) => slots.byLane.bulk === 0);
  }

  private stopDrained(): void {
    if (this.dispatcher.leaving.size > 0) this.stopSendingFor((account) => this.isDrained(account));
  }

  private stopSendingFor(concerns: (account: string) => boolean): void {
    const { sendingFor, leaving, readAhead, holds } = this.dispatcher;
    for (const account of [...sendingFor].filter(concerns)) {
      sendingFor.delete(account);
      leaving.delete(account);
    }
    readAhead.drop((key) => !this.dispatcher.serves(key));
    for (const held of holds.all()) if (!sendingFor.has(held.hold.account)) holds.detach(held);
  }

  private outgoing(): HeldLease[] {
    const { sendingFor, leaving } = this.dispatcher;
    return [...this.held.values()].filter(({ account }) => leaving.has(account) || !sendingFor.has(account));
  }

  /** Lets each account's requests finish first, so that the next owner finds no attempt open. */
  private async handOver(): Promise<void> {
    do {
      await pollInterval();
      this.stopDrained();
      const leases = this.outgoing().filter(({ account }) => this.numbersOf(account).every(isIdle));
      if (leases.length === 0) continue;
      // The store takes these two calls in order.
      this.dispatcher.storeOutcomes();
      await this.context.store.leases.release({ leases, quietMs: this.quietMs }).catch(() => {});
      await this.refresh();
    } while (this.outgoing().length > 0);
    this.handingOver = undefined;
  }

  private numbersOf(account: string): NumberScheduler[] {
    return [...(this.dispatcher.scheduler.accounts.get(account)?.numbers ?? [])];
  }
}

const pollInterval = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, HAND_OVER_POLL_MS));

const isIdle = ({ slots }: NumberScheduler): boolean => slots.total === 0;
