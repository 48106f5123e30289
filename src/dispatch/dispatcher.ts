import { EventEmitter } from 'node:events';
import { partition } from '../core/collections.js';
import { shareOfRate } from '../core/leases.js';
import { numbersOfTenant } from '../core/lookups.js';
import type { History } from '../core/message.js';
import type { Outcome } from '../core/outcome.js';
import { PauseSet } from '../core/pause.js';
import type { StreamKey, Turn } from '../core/scheduler/parts.js';
import { Scheduler } from '../core/scheduler/scheduler.js';
import { BULK_STEP_MS } from '../core/scheduler/tokens.js';
import { isPostgres, type TenantSettings } from '../core/settings.js';
import type { SettingsChange } from '../core/settings-change.js';
import { mayUse } from '../features/tenants/caller.js';
import type { Context } from '../runtime/context.js';
import { WakeTimer } from '../runtime/wake-timer.js';
import { isNumberNotice, type Notice, type QueueHead } from '../store/notices.js';
import { Journal, journalPath } from '../transport/journal.js';
import type { OpenTransport, OutgoingRequest, Transport } from '../transport/transport.js';
import { BulkArrivals } from './bulk-arrivals.js';
import { Holds } from './holds.js';
import { Limiters } from './limiters.js';
import { Outcomes } from './outcomes.js';
import { PersistentWrites } from './persistent-writes.js';
import type { Admission, Choice } from './queries/begin.js';
import type { HeadRequest } from './queries/heads.js';
import type { Report } from './queries/record.js';
import { Reactions } from './reactions.js';
import { ReadAhead } from './read-ahead.js';
import { Routes } from './routes.js';

/** More attempts than this in one commit would keep the senders idle, and a reply waiting, for too long. */
const MAX_COMMITTING = 256;
/** There a commit takes several round trips, and replies have a connection of their own. */
const MAX_COMMITTING_ON_POSTGRES = 512;
/** Ten thousand streams may all resume at once, and the store must not read them in one transaction. */
const MAX_READING = 128;
/** New heads may hold a reply, which gets a turn even then. */
const TURNS_FOR_NEW_HEADS = 4;

/** A request that has a slot. */
export interface Flight extends OutgoingRequest {
  turn: Turn;
  attempt: number;
}

/** Told of every request, so it must do no more than count. Times are the clock's `elapsedMs`. */
export interface FlightObserver {
  began(turn: Turn, waitMs: number, nowMs: number): void;
  wrote(nowMs: number): void;
  ended(turn: Turn, outcome: Outcome, nowMs: number): void;
}

/**
 * The scheduler's actor. Messages from the store, the limiters and the senders change its state and ask for a step.
 * A step carries out what the core decides: choose, commit the attempts, send, store the outcomes.
 */
export class Dispatcher extends EventEmitter<{ step: [] }> {
  readonly scheduler: Scheduler;
  readonly readAhead: ReadAhead;
  readonly holds: Holds;
  readonly reactions: Reactions;
  readonly transport: Transport<Flight>;
  /** The accounts that this node may send for now. */
  readonly sendingFor = new Set<string>();
  /** Those of them that are on their way to another node, and send no more bulk. */
  readonly leaving = new Set<string>();
  /** When that permission lapses, unless it is renewed. */
  trustedUntilMs = 0;
  lastWriteMs = -Infinity;
  observer: FlightObserver | undefined;
  private readonly limiters = new Limiters(() => this.wake());
  private readonly routes = new Routes();
  private readonly timer = new WakeTimer(() => this.step());
  private readonly writes = new PersistentWrites(
    () => this.stopping,
    (hadFailed) => this.stored(hadFailed),
  );
  /** Opened with the first attempt. Null if it could not be. */
  private journal: Journal | null | undefined;
  private readonly outcomes = new Outcomes();
  private readonly bulkArrivals: BulkArrivals;
  private readonly maxCommitting: number;
  private committing = 0;
  private reading = 0;
  private stepIsDue = false;
  private stopping = false;

  constructor(
    private readonly context: Context & { node: string },
    openTransport: OpenTransport,
    healthCheck: (number: string) => Promise<boolean>,
  ) {
    super();
    const { settings, clock, log } = context;
    this.maxCommitting = isPostgres(settings.store) ? MAX_COMMITTING_ON_POSTGRES : MAX_COMMITTING;
    this.scheduler = new Scheduler(settings, settings.slots);
    this.readAhead = new ReadAhead(this.scheduler, clock);
    this.bulkArrivals = new BulkArrivals(
      this.readAhead.alarms,
      (key) => this.serves(key) && this.readAhead.notice(key),
    );
    this.holds = new Holds(context, this.scheduler, healthCheck, () => this.wake());
    this.reactions = new Reactions(context, this.scheduler, this.holds);
    this.transport = openTransport<Flight>(settings.threads, {
      written: (flight) => this.written(flight),
      ended: (flight, outcome, reply) => this.ended(flight, outcome, reply),
      crashed: (cause) => log.error({ cause }, 'a sender thread died, and has been replaced'),
    });
  }

  configure(change: SettingsChange): void {
    const { scheduler, readAhead, holds } = this;
    const nowMs = this.context.clock.elapsedMs();
    readAhead.drop((key) => !this.serves(key));
    holds.liftOutdated();
    for (const account of change.accounts.values()) if (account) scheduler.setAccount(account, nowMs);
    for (const [name, number] of change.numbers) {
      if (number) scheduler.setNumber(number, nowMs);
      else scheduler.removeNumber(name, nowMs);
      this.reactions.forget(name);
    }
    for (const [name, account] of change.accounts) if (!account) scheduler.removeAccount(name);
    for (const [name, tenant] of change.tenants) {
      if (tenant) this.setTenant(tenant);
      else scheduler.removeTenant(name);
    }
    this.setSlots(scheduler.slotCount);
    this.routes.forget();
    readAhead.rereadWhere(({ tenant }, block) => block?.reason === 'quota' && change.tenants.has(tenant));
    holds.probeNow((hold) => change.accounts.has(hold.account) || change.numbers.has(hold.subject));
  }

  /** Kept within the configured bounds. */
  setSlots(slots: number): void {
    const { settings } = this.context;
    const bounded = Math.max(settings.slots, Math.min(settings.maxSlots, slots));
    this.scheduler.setRules(settings, bounded, settings.numbers.size);
    this.wake();
  }

  setTenant({ name, weight, rate }: TenantSettings): void {
    const numbers = rate === undefined ? [] : numbersOfTenant(this.context.settings.numbers, name);
    const share = shareOfRate(numbers, (account) => this.sendingFor.has(account));
    this.scheduler.setTenant({ name, weight, rate: rate && rate * share });
  }

  serves({ number, tenant, lane }: StreamKey): boolean {
    const { numbers, tenants } = this.context.settings;
    const settings = numbers.get(number);
    if (!settings || !this.sendingFor.has(settings.account)) return false;
    return !(lane === 'bulk' && this.leaving.has(settings.account)) && tenants.has(tenant) && mayUse(tenant, settings);
  }

  /** This node's copy, which is at most a moment behind the store's. */
  get pauses(): PauseSet {
    return this.readAhead.pauses;
  }

  /** Never fails. Should the store not answer, the copy is read again when it is back. */
  async refreshPauses(): Promise<void> {
    const pauses = await this.context.store.pauses.list(undefined).catch(() => void this.writes.backOff());
    if (!pauses) return;
    this.readAhead.setPauses(new PauseSet(pauses));
    this.wake();
  }

  /** Decides at once: the store may be holding a commit open for the answer. */
  takeHeads(queueHeads: QueueHead[]): void {
    for (const head of queueHeads) if (this.serves(head.key)) this.readAhead.accept(head);
    this.step(TURNS_FOR_NEW_HEADS);
  }

  takeNotice(notice: Notice): void {
    if (notice.kind === 'pauses') void this.refreshPauses();
    else if (notice.kind === 'ready' || notice.kind === 'changed') {
      if (!this.serves(notice.key)) return;
      if (notice.kind === 'changed') this.readAhead.reread(notice.key);
      else if (notice.key.lane === 'bulk') this.bulkArrivals.add(notice.key, this.context.clock.elapsedMs());
      else this.readAhead.notice(notice.key);
    } else if (isNumberNotice(notice)) {
      const number = this.context.settings.numbers.get(notice.number);
      if (!number || !this.sendingFor.has(number.account)) return;
      if (notice.kind === 'inbound') this.expectReply(number.name, this.context.clock.elapsedMs());
      else this.reactions.toWebhook(number, notice);
    } else return;
    this.wake();
  }

  /** Asks for a step after the messages that are already waiting. */
  wake(): void {
    if (this.stepIsDue) return;
    this.stepIsDue = true;
    setImmediate(() => {
      this.stepIsDue = false;
      this.step();
    });
  }

  /** Also those that were waiting to share a commit. */
  storeOutcomes(): void {
    if (this.outcomes.isEmpty) return;
    const { reports, stored } = this.outcomes.take(this.journal);
    void this.writes.make(() => this.context.store.dispatch.record(reports).then(stored));
  }

  /** Chooses no more, and finishes the requests in flight. */
  async stop(): Promise<void> {
    this.stopping = true;
    this.timer.stop();
    this.storeOutcomes();
    while (this.scheduler.slots.total > 0 || this.writes.underWay > 0 || !this.outcomes.isEmpty)
      await EventEmitter.once(this, 'step');
    for (const held of this.holds.all()) this.holds.detach(held);
    await Promise.all([this.limiters.stop(), this.transport.close()]);
    this.journal?.close();
    this.journal = null;
  }

  private expectReply(number: string, nowMs: number): void {
    this.scheduler.numbers.get(number)?.tokens.countInbound(1, nowMs);
    const route = this.routes.of(this.context.settings, number, false);
    if (route) this.transport.keepWarm(route.origin);
  }

  private step(atLeast = 0): void {
    const nowMs = this.context.clock.elapsedMs();
    this.outcomes.keepIn(this.journal);
    if (!this.stopping && this.writes.failing === 0 && nowMs < this.trustedUntilMs) this.dispatch(atLeast, nowMs);
    else this.storeOutcomes();
    this.emit('step');
  }

  private dispatch(atLeast: number, nowMs: number): void {
    const { scheduler, readAhead, outcomes } = this;
    readAhead.alarms.runDue(nowMs);
    const room = Math.max(atLeast, this.maxCommitting - this.committing);
    const turns = this.choose(room, nowMs);
    const [urgent, bulk] = partition(turns, ({ stream }) => stream.key.lane !== 'bulk');
    // Where more bulk is about to begin, the outcomes wait and share its commit.
    if (bulk.length > 0 || turns.length === room || outcomes.dueAtMs <= Math.max(nowMs, scheduler.nextWakeMs))
      this.storeOutcomes();
    if (urgent.length > 0) void this.begin(urgent, true);
    const reads = readAhead.takeRequests(Math.max(0, MAX_READING - this.reading));
    for (const some of partition(reads, ({ isUrgent }) => !!isUrgent)) if (some.length > 0) void this.read(some);
    // After the reads, which then share its first round trip to a server.
    if (bulk.length > 0) void this.begin(bulk, false);
    if (reads.length === 0 && readAhead.wantsReads && this.reading === 0) this.wake();
    this.limiters.ask(scheduler.wantGrants);
    if (scheduler.wantGrants.size > 0) this.wake();
    // Without room, the end of a commit brings the next step.
    if (turns.length < room) this.timer.wakeAt(Math.min(scheduler.nextWakeMs, readAhead.alarms.nextMs), nowMs);
  }

  private openJournal(): Journal | null {
    const { settings, node, log } = this.context;
    try {
      return new Journal(journalPath(settings.store, node), node);
    } catch (error) {
      const cause = (error as Error).message;
      log.warn({ cause }, 'the attempt journal cannot be written, so a crash would leave more messages unknown');
      return null;
    }
  }

  private async read(reads: HeadRequest[]): Promise<void> {
    this.reading += reads.length;
    await this.context.store.dispatch.requestHeads(reads).catch(() => void this.writes.backOff());
    this.reading -= reads.length;
    if (this.readAhead.wantsReads) this.wake();
  }

  private choose(room: number, nowMs: number): Turn[] {
    const turns: Turn[] = [];
    while (turns.length < room) {
      const turn = this.scheduler.next(nowMs);
      if (!turn) break;
      this.readAhead.chose(turn);
      turns.push(turn);
    }
    return turns;
  }

  private async begin(turns: Turn[], isUrgent: boolean): Promise<void> {
    const { store, clock } = this.context;
    if (this.journal === undefined) this.journal = this.openJournal();
    const choices = turns.map((turn) => choiceOf(turn, isUrgent, this.journal?.fd));
    this.committing += turns.length;
    const admissions = await store.dispatch.begin(choices).catch(async (): Promise<Admission[]> => {
      const chosen = turns.map(({ id, stream }) => ({ id, stream: stream.key.id, number: stream.key.number }));
      await this.writes.make(() => store.dispatch.withdraw(chosen), { storeHasFailed: true });
      return [];
    });
    const nowMs = clock.elapsedMs();
    const wasFull = this.committing >= this.maxCommitting;
    this.committing -= turns.length;
    const flights: Flight[] = [];
    for (const [index, turn] of turns.entries()) {
      const flight = this.toFlight(turn, admissions[index], nowMs);
      if (flight) flights.push(flight);
    }
    if (wasFull || flights.length < turns.length) this.wake();
    if (flights.length === 0) return;
    const timeoutMs = this.context.settings.sendTimeoutMs;
    const withinMs = this.trustedUntilMs - clock.elapsedMs();
    this.transport.send(flights, { isUrgent, timeoutMs, withinMs, journal: this.journal?.fd });
    // A login code or a reply is seldom the last.
    if (isUrgent) for (const { route } of flights) this.transport.keepWarm(route.origin);
  }

  private toFlight(turn: Turn, admission: Admission, nowMs: number): Flight | undefined {
    this.readAhead.decided(turn, admission && 'block' in admission ? admission.block : undefined);
    if (admission && 'attempt' in admission) {
      const { attempt, to, body, marketing, keepReply, cell } = admission;
      const route = this.routes.of(this.context.settings, turn.stream.key.number, marketing);
      if (route) {
        this.observer?.began(turn, admission.waitMs, nowMs);
        return { turn, attempt, route, to, body, keepReply, cell };
      }
      const error = { code: null, message: 'The number was removed from the configuration.' };
      this.outcomes.add({ id: turn.id, attempt, outcome: { kind: 'unsent', error } }, nowMs);
    }
    for (const probe of turn.probes) this.holds.probed(probe, 'void');
    this.scheduler.finish(turn, nowMs);
    return undefined;
  }

  private written({ turn }: Flight): void {
    if (turn.written) return;
    this.lastWriteMs = this.context.clock.elapsedMs();
    this.scheduler.wrote(turn, this.lastWriteMs);
    this.observer?.wrote(this.lastWriteMs);
    this.wake();
  }

  private ended(flight: Flight, outcome: Outcome, reply?: History['reply']): void {
    const { turn, attempt } = flight;
    if (outcome.kind !== 'unsent') this.written(flight);
    const nowMs = this.context.clock.elapsedMs();
    this.scheduler.finish(turn, nowMs);
    this.observer?.ended(turn, outcome, nowMs);
    const report: Report = { id: turn.id, attempt, outcome: this.reactions.toReply(turn, outcome) };
    if (reply) report.reply = reply;
    const isRoutine = turn.stream.key.lane === 'bulk' && outcome.kind === 'accepted' && !reply;
    this.outcomes.add(report, isRoutine ? nowMs + BULK_STEP_MS : nowMs);
    this.wake();
  }

  private stored(hadFailed: boolean): void {
    if (hadFailed) this.readAhead.rereadAll();
    if (hadFailed && !this.stopping) void this.refreshPauses();
    if (hadFailed || this.stopping) this.wake();
  }
}

function choiceOf({ id, stream, why, waitedFor }: Turn, isUrgent: boolean, journal: number | undefined): Choice {
  const choice = { id, stream: stream.key.id, why, waitedFor, journal };
  return isUrgent ? { ...choice, isUrgent } : choice;
}
