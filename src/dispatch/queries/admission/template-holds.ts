import type { Campaign } from '../../../core/campaign.js';
import { afterProbeMs, covers, holdKey, probeDelayMs, TEMPLATE_PAUSED } from '../../../core/hold.js';
import { RecentMap } from '../../../core/recent-map.js';
import { pauseCampaign } from '../../../features/campaigns/queries/records.js';
import type { Transaction } from '../../../store/transaction.js';
import { placeHold, type StoredHold, templateHoldsOf } from '../holds.js';
import { type Candidate, type OpenGate, templateFor, waitFor } from './gate.js';

export const templateHolds: OpenGate = async (tx, candidates) => {
  const holds = await templateHoldsOf(tx, [...new Set(candidates.map(({ number }) => number.account))]);
  if (holds.length === 0) return undefined;
  const probed = new Set<StoredHold>();
  const paused = new Map<number, NonNullable<Campaign['pause']>>();

  const holdsOn = (candidate: Candidate): StoredHold[] => {
    const { number, stream } = candidate;
    const template = templateFor(candidate);
    return template === undefined ? [] : holds.filter((hold) => covers(hold, number, stream.lane, [template]));
  };
  return {
    check(candidate) {
      const hold = holdsOn(candidate).find(({ probeAtMs }) => probeAtMs > tx.nowMs);
      if (candidate.campaign && hold?.cause === TEMPLATE_PAUSED) {
        const { cause, code } = hold;
        const template = templateFor(candidate);
        paused.set(candidate.campaign.id, { cause, code, template, message: 'The provider has paused the template.' });
      }
      return hold && waitFor(candidate, 'held', hold.probeAtMs + extraWaitMs(tx, hold, candidate));
    },
    admit(candidate) {
      for (const hold of holdsOn(candidate)) {
        candidate.probes = true;
        hold.probeAtMs = tx.nowMs + probeDelayMs(hold, tx.nowMs);
        probed.add(hold);
      }
    },
    async save() {
      for (const hold of probed) await placeHold(tx, hold);
      for (const [id, pause] of paused) await pauseCampaign(tx, id, pause);
    },
  };
};

/** By hold, probe and sender, how many messages have been put off for it. A batch may be cancelled, probes and all. */
class PutOff extends RecentMap<string, number> {
  constructor() {
    super(1000);
  }
}

function extraWaitMs({ session }: Transaction, hold: StoredHold, { campaign, stream, message }: Candidate): number {
  if (campaign || stream.lane !== 'bulk') return 0;
  const key = `${holdKey(hold)} ${Math.ceil(hold.probeAtMs)} ${stream.id} ${message.inBatch === true}`;
  const before = session.memory(PutOff).get(key) ?? 0;
  session.memory(PutOff).set(key, before + 1);
  return afterProbeMs(before);
}
