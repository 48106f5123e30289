import type { Candidate, OpenGate } from './gate.js';
import { loadUsage, saveUsage, TENANT_USAGE } from './rolling-day.js';

/** A tenant's `dailyMessages`. Each bulk message counts once, at its first attempt in that lane. */
export const quota: OpenGate = async (tx, candidates) => {
  const limitOf = ({ stream, message: { history } }: Candidate): number | undefined =>
    stream.lane === 'bulk' && history.attempts.at(-1)?.number === history.lastUrgentAttempt
      ? tx.settings.tenants.get(stream.tenant)?.dailyMessages
      : undefined;
  const tenants = candidates.filter((each) => limitOf(each) !== undefined).map(({ stream }) => stream.tenant);
  if (tenants.length === 0) return undefined;
  const day = await loadUsage(tx, TENANT_USAGE, tenants);
  return {
    check(candidate) {
      const untilMs = day.fullUntilMs(candidate.stream.tenant, limitOf(candidate) ?? Infinity);
      // The rest of the stream would meet the same limit, so it waits as a whole and no row is rewritten.
      return untilMs === undefined ? undefined : { kind: 'block', block: { reason: 'quota', untilMs } };
    },
    admit(candidate) {
      if (limitOf(candidate) !== undefined) day.add(candidate.stream.tenant);
    },
    save: () => saveUsage(tx, TENANT_USAGE, day),
  };
};
