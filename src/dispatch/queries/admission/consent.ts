import { isWithinGap, optOutVerdict } from '../../../core/admission/consent.js';
import type { Verdict } from '../../../core/admission/verdict.js';
import { isListedCritical } from '../../../core/classify.js';
import { MarketingSent } from '../../../features/consent/queries/marketing-gap.js';
import { numbersWithOptOuts, sourcesOf, storedOptOuts } from '../../../features/consent/queries/opt-outs.js';
import type { Transaction } from '../../../store/transaction.js';
import type { Candidate, OpenGate } from './gate.js';

/** Outside campaigns, free-form messages, codes, order updates and `criticalTemplates` go to anyone. */
function needsConsent({ settings }: Transaction, { campaign, message, stream }: Candidate): boolean {
  if (campaign) return true;
  const { template, category = 'marketing' } = message;
  if (template === undefined || category !== 'marketing') return false;
  return !isListedCritical(settings.tenants.get(stream.tenant), template);
}

export const optOuts: OpenGate = async (tx, candidates) => {
  const bound = candidates.filter((candidate) => needsConsent(tx, candidate));
  if (bound.length === 0) return undefined;
  const verdicts = new Map<Candidate, Verdict | undefined>();
  const lookUp = async (number: string): Promise<void> => {
    const own = bound.filter((candidate) => candidate.number.name === number);
    const people = own.map(({ aliases }) => aliases);
    for (const [index, stored] of (await storedOptOuts(tx, number, people)).entries()) {
      const [candidate, sources] = [own[index] as Candidate, sourcesOf(stored)];
      if (sources.length > 0) verdicts.set(candidate, optOutVerdict(candidate.message, sources, tx.nowMs));
    }
  };
  await Promise.all((await numbersWithOptOuts(tx, [...new Set(bound.map(({ number }) => number.name))])).map(lookUp));
  return verdicts.size > 0 ? { check: (candidate) => verdicts.get(candidate) } : undefined;
};

export const marketingGap: OpenGate = async (tx, candidates) => {
  const gapOf = (candidate: Candidate): number | undefined =>
    candidate.message.category === 'marketing' && !candidate.message.details.isTest && needsConsent(tx, candidate)
      ? tx.settings.tenants.get(candidate.stream.tenant)?.marketingGapMs
      : undefined;
  const bound = candidates.filter(gapOf);
  if (bound.length === 0) return undefined;
  const [tenants, people] = [bound.map(({ stream }) => stream.tenant), bound.map(({ aliases }) => aliases)];
  const [, sent] = await Promise.all([MarketingSent.lock(tx, tenants), MarketingSent.load(tx, people)]);
  return {
    check(candidate) {
      const { aliases, stream, message } = candidate;
      const gapMs = gapOf(candidate);
      const isTooSoon =
        gapMs && sent.to(aliases, stream.tenant).some((last) => isWithinGap(last, gapMs, tx.nowMs, message.id));
      return isTooSoon ? { kind: 'skip', reason: 'frequency_cap' } : undefined;
    },
    admit(candidate) {
      const gapMs = gapOf(candidate);
      if (gapMs) sent.add(candidate.message.contact, candidate.stream.tenant, candidate.message.id, gapMs);
    },
    save: () => sent.save(),
  };
};
