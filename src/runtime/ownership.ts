import { HEARTBEAT_MS, TRUSTED_MS } from '../core/leases.js';
import type { Tenure } from '../store/operations/leases.js';
import type { Context } from './context.js';
import type { Dispatcher } from './dispatcher.js';
import { Repeater } from './repeater.js';

/** Notices between nodes can be lost, so every few heartbeats the backlog is looked at too. */
const POLL_EVERY_BEATS = 3;
const HAND_OVER_POLL_MS = 20;

/** Keeps the leases on this node's accounts, and lets the dispatcher send for exactly those. */
export class Ownership {
  readonly owned = new Set<string>();
  private readonly leaving = new Set<string>();
  private readonly heartbeat = new Repeater(HEARTBEAT_MS, () => this.beat());
  private beats = 0;
  /** A store that is not shared needs a heartbeat only when something has changed. */
  private isOutdated = true;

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

  /** After the dispatcher has stopped. */
  async stop(): Promise<void> {
    await this.heartbeat.stop();
    await this.release([...this.owned], true).catch(() => {});
  }

  private async beat(): Promise<boolean> {
    if (!this.shared && !this.isOutdated) return false;
    const { store, clock } = this.context;
    const startedAtMs = clock.elapsedMs();
    const wasOutdated = this.isOutdated;
    this.isOutdated = false;
    try {
      const tenure = await store.leases.heartbeat();
      this.dispatcher.trustedUntilMs = this.shared ? startedAtMs + TRUSTED_MS : Infinity;
      this.adopt(tenure);
      this.dispatcher.wake();
      // Not awaited: a long queue of background work must not make the next renewal late.
      if (wasOutdated || tenure.gained.length > 0 || ++this.beats % POLL_EVERY_BEATS === 0) void this.readBacklog();
    } catch {
      this.isOutdated = true;
    }
    return false;
  }

  private adopt({ gained, lost, surplus, holds }: Tenure): void {
    const { scheduler, sendingFor } = this.dispatcher;
    for (const account of lost) this.owned.delete(account);
    for (const { account, waitMs } of gained) {
      this.owned.add(account);
      sendingFor.add(account);
      const untilMs = this.context.clock.elapsedMs() + waitMs;
      for (const number of scheduler.accounts.get(account)?.numbers ?? []) number.tokens.pauseUntil(untilMs);
    }
    for (const hold of holds) this.dispatcher.holds.restore(hold);
    const shed = surplus.filter((account) => !this.leaving.has(account));
    if (lost.length + shed.length > 0) this.stopSendingFor([...lost, ...shed]);
    if (shed.length > 0) void this.handOver(shed);
  }

  private async readBacklog(): Promise<void> {
    try {
      for (const key of await this.context.store.dispatch.backlog()) this.dispatcher.takeNotice({ kind: 'ready', key });
    } catch {
      this.isOutdated = true;
    }
  }

  private stopSendingFor(accounts: string[]): void {
    const { sendingFor, readAhead, holds } = this.dispatcher;
    for (const account of accounts) sendingFor.delete(account);
    readAhead.drop((key) => !this.dispatcher.serves(key));
    for (const stop of holds.all()) if (!sendingFor.has(stop.hold.account)) holds.detach(stop);
  }

  /** Lets their requests finish first, so that the next owner finds no attempt open. */
  private async handOver(accounts: string[]): Promise<void> {
    const numbers = accounts.flatMap((account) => [
      ...(this.dispatcher.scheduler.accounts.get(account)?.numbers ?? []),
    ]);
    const pause = (): Promise<void> => new Promise((resolve) => setTimeout(resolve, HAND_OVER_POLL_MS));
    for (const account of accounts) this.leaving.add(account);
    while (numbers.some(({ slots }) => slots.total > 0)) await pause();
    // The store takes calls in order, so once the last outcomes have been handed to it, they come first.
    await pause();
    while (
      this.owned.size > 0 &&
      !(await this.release(accounts, false).then(
        () => true,
        () => false,
      ))
    )
      await pause();
    for (const account of accounts) this.leaving.delete(account);
  }

  private async release(accounts: string[], leaving: boolean): Promise<void> {
    const { store, clock } = this.context;
    if (leaving) this.owned.clear();
    await store.leases.release({ accounts, quietMs: clock.elapsedMs() - this.dispatcher.lastWriteMs, leaving });
    for (const account of accounts) this.owned.delete(account);
  }
}
