import {
  ACCOUNT_THROTTLED,
  confirmationMs,
  covers,
  coversNumber,
  holdFor,
  isOnTemplates,
  OUTAGE,
} from '../core/hold.js';
import type { Outcome, ProviderError } from '../core/outcome.js';
import type { Turn } from '../core/scheduler/parts.js';
import type { Scheduler } from '../core/scheduler/scheduler.js';
import type { NumberSettings } from '../core/settings.js';
import type { Lane } from '../core/words.js';
import type { Context } from '../runtime/context.js';
import type { NumberNotice } from '../store/notices.js';
import type { Holds } from './holds.js';

const FAILURES_TO_HOLD = 5;

type Trouble = Extract<Outcome, { kind: 'throttled' | 'held' }>;

/** What an outcome means for its number and account. What it means for the message is in `core/transitions.ts`. */
export class Reactions {
  /** For each number, the failures since the provider last answered properly. */
  private readonly failures = new Map<string, Set<number | symbol>>();

  constructor(
    private readonly context: Context,
    private readonly scheduler: Scheduler,
    private readonly holds: Holds,
  ) {}

  /** Returns the outcome to store. */
  toReply(turn: Turn, outcome: Outcome): Outcome {
    const number = this.context.settings.numbers.get(turn.stream.key.number);
    if (!number || (outcome.kind === 'unsent' && outcome.wasHandedBack)) {
      // The account's other numbers are waiting for this answer.
      for (const probe of turn.probes) this.holds.probed(probe, 'void');
      return outcome;
    }
    const isFailure =
      outcome.kind === 'unknown' || outcome.kind === 'unsent' || (outcome.kind === 'deferred' && outcome.serverFault);
    if (isFailure) this.countFailure(number, turn, outcome);
    else this.failures.delete(number.name);

    const isTrouble =
      (outcome.kind === 'throttled' || outcome.kind === 'held') &&
      this.toTrouble(number, outcome, turn.atMs, false, turn.stream.key.lane);
    for (const probe of turn.probes) {
      const passed = outcome.kind === 'accepted' || (probe.hold.cause === OUTAGE && !isFailure);
      this.holds.probed(probe, passed ? 'passed' : isFailure || isTrouble ? 'failed' : 'void');
    }
    if (outcome.kind === 'accepted' && outcome.pauseAccountMs)
      this.throttleAccount(number, { code: null, message: '' }, outcome.pauseAccountMs);

    // An outage is not the message's fault, so it uses none of its attempts.
    if (outcome.kind !== 'deferred' || !isFailure || !this.holds.hasOutage(number.name)) return outcome;
    return { kind: 'held', scope: 'number', cause: OUTAGE, error: outcome.error };
  }

  toWebhook(number: NumberSettings, notice: Exclude<NumberNotice, { kind: 'inbound' }>): void {
    const { clock } = this.context;
    if (notice.kind === 'trouble')
      this.toTrouble(number, notice.outcome, clock.elapsedMs() - notice.ageMs, true, notice.lane);
    else if (notice.kind === 'probeDelivered')
      this.holds.confirm((hold) => hold.sinceMs <= clock.nowMs() - notice.ageMs && covers(hold, number, notice.lane));
    else for (const held of this.holds.all()) if (coversNumber(held.hold, number)) this.holds.lift(held);
  }

  /** Returns whether it put a hold on the number or its account. `lane` is that of the refused message. */
  toTrouble(number: NumberSettings, trouble: Trouble, startedAtMs: number, byWebhook: boolean, lane?: Lane): boolean {
    const { error, retryAfterMs } = trouble;
    if (trouble.kind === 'throttled') {
      if (trouble.scope === 'number') this.throttleNumber(number, startedAtMs, retryAfterMs);
      if (trouble.scope === 'account') this.throttleAccount(number, error, retryAfterMs);
      return trouble.scope === 'account';
    }
    const hold = holdFor(trouble, number, { lane }, this.context.clock.nowMs());
    if (isOnTemplates(hold)) return false;
    const confirmMs = byWebhook ? confirmationMs(this.context.clock.elapsedMs() - startedAtMs) : 0;
    this.holds.place(hold, { retryAfterMs, confirmMs });
    return true;
  }

  /** Failures under a number's old settings say nothing about its new ones. */
  forget(number: string): void {
    this.failures.delete(number);
  }

  private throttleNumber({ name }: NumberSettings, startedAtMs: number, retryAfterMs = 0): void {
    const nowMs = this.context.clock.elapsedMs();
    const tokens = this.scheduler.numbers.get(name)?.tokens;
    tokens?.throttled(startedAtMs, nowMs);
    tokens?.blockUntil(nowMs + retryAfterMs);
  }

  /** These limits count calls by the hour, so nothing is gained by going on slowly. */
  private throttleAccount(number: NumberSettings, error: ProviderError, retryAfterMs: number | undefined): void {
    const refusal = { scope: 'account', cause: ACCOUNT_THROTTLED, error } as const;
    this.holds.place(holdFor(refusal, number, {}, this.context.clock.nowMs()), { retryAfterMs });
  }

  private countFailure(
    number: NumberSettings,
    turn: Turn,
    { kind, error }: Extract<Outcome, { error: unknown }>,
  ): void {
    const failures = this.failures.get(number.name) ?? new Set();
    this.failures.set(number.name, failures);
    // One message that the provider always trips over is no outage. One that cannot even be written is.
    if (failures.size < FAILURES_TO_HOLD) failures.add(kind === 'unsent' ? Symbol() : turn.id);
    if (failures.size < FAILURES_TO_HOLD) return;
    const hold = holdFor({ scope: 'number', cause: OUTAGE, error }, number, {}, this.context.clock.nowMs());
    this.holds.place(hold, { losesRequests: kind === 'unknown' });
  }
}
