import { isWithinGap, stopsCampaign } from '../../../core/admission/consent.js';
import type { Category } from '../../../core/words.js';
import type { Transaction } from '../../../store/transaction.js';
import { MarketingSent } from './marketing-gap.js';
import { sourcesOf, storedOptOuts } from './opt-outs.js';

interface Plan {
  tenant: string;
  number: string;
  category: Category | undefined;
  /** When the campaign would send. */
  atMs: number;
}

/** Why a campaign would skip each of these people, given by their aliases. Only reads. */
export async function skipReasonsOf(
  tx: Transaction,
  { tenant, number, category, atMs }: Plan,
  people: string[][],
): Promise<('opted_out' | 'frequency_cap' | undefined)[]> {
  const gapMs = category === 'marketing' ? tx.settings.tenants.get(tenant)?.marketingGapMs : undefined;
  const stored = await storedOptOuts(tx, number, people);
  const sent = gapMs ? await MarketingSent.load(tx, people) : undefined;
  return people.map((aliases, index) => {
    if (stopsCampaign(sourcesOf(stored[index]), category)) return 'opted_out';
    return gapMs && sent?.to(aliases, tenant).some((last) => isWithinGap(last, gapMs, atMs))
      ? 'frequency_cap'
      : undefined;
  });
}
