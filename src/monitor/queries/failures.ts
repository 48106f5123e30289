import type { StreamKey } from '../../core/scheduler/parts.js';
import type { MessageObserver } from '../../store/session.js';
import type { Collector, Transaction } from '../../store/transaction.js';

/** Failures are counted in periods of this length. */
export const PERIOD_SECONDS = 30;

/** `acceptedIn` is the period in which the provider had accepted them, if it had. */
export type FailureCount = [reason: string, count: number, acceptedIn: number | null];

export interface StreamFailures {
  key: StreamKey;
  failure: FailureCount;
}

declare module '../../store/notices.js' {
  interface FeatureNotices {
    failures: { counts: StreamFailures[] };
  }
}

/** Tells the monitor of each message that fails, whether by a reply, a webhook or a rule. */
export const countFailure: MessageObserver = (tx, before, after) => {
  if (after.state !== 'failed' || before?.state === 'failed') return;
  const wasAccepted = before?.state === 'accepted' || before?.state === 'sent';
  const acceptedAtMs = wasAccepted ? before.history.attempts.at(-1)?.endedAtMs : undefined;
  const acceptedIn = acceptedAtMs === undefined ? null : Math.floor(acceptedAtMs / 1000 / PERIOD_SECONDS);
  tx.collector(Failures).add(tx.session.streams.get(after.stream), after.reason ?? '', acceptedIn);
};

class Failures implements Collector {
  private readonly counts = new Map<string, StreamFailures>();

  add(key: StreamKey, reason: string, acceptedIn: number | null): void {
    const name = `${key.id} ${acceptedIn} ${reason}`;
    const known = this.counts.get(name);
    if (known) known.failure[1] += 1;
    else this.counts.set(name, { key, failure: [reason, 1, acceptedIn] });
  }

  async write(tx: Transaction): Promise<void> {
    tx.announce({ kind: 'failures', counts: [...this.counts.values()] });
  }
}
