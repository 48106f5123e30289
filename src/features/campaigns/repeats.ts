import type { Campaign } from '../../core/campaign.js';
import type { Move } from '../../core/campaign-audience.js';
import { sum } from '../../core/collections.js';
import { formatId } from '../../core/ids.js';
import type { Store } from '../../service/queries/store.js';
import type { Counted } from './queries/read.js';
import type { CampaignReview } from './schemas.js';

/** A longer list is judged by this many of its rows, spread over all of it. */
const SAMPLE = 400;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export interface RepeatCheck {
  /** The campaigns that the draft was compared with. */
  compared: number[];
  /** If over half of the draft's rows are in those: the one that has most of them. */
  repeats: CampaignReview['repeats'];
}

export async function compareWithRecent(
  store: Store,
  { campaign, counts }: Counted,
  move?: Move,
): Promise<RepeatCheck> {
  const ref = { id: campaign.id, tenant: campaign.tenant, move };
  const neighbours = await store.campaigns.neighbours(ref);
  const compared = neighbours.map(({ id }) => id);
  if (compared.length === 0) return { compared, repeats: null };

  const total = sum(counts, ({ n }) => n);
  const sample = await sampleOf(store, campaign, total);
  const found: number[] = [];
  while (found.length < sample.length)
    found.push(...(await store.campaigns.repeated({ ...ref, rows: sample.slice(found.length), others: compared })));
  const hits = found.filter((id) => id !== 0);
  const rowsIn = ({ id }: { id: number }): number => hits.filter((hit) => hit === id).length;
  const earlier = hits.length > sample.length / 2 ? neighbours.sort((a, b) => rowsIn(b) - rowsIn(a))[0] : undefined;
  return { compared, repeats: earlier ? { id: formatId('cmp', earlier.id), name: earlier.name } : null };
}

/** One row from each equal part of the list, at a place that varies, so that a pattern in the list cannot hide. */
async function sampleOf(store: Store, { id, tenant, rowsAfterId }: Campaign, total: number): Promise<number[]> {
  const stride = Math.max(1, total / SAMPLE);
  const placeOf = (part: number): number => Math.floor((part + ((part * GOLDEN_RATIO) % 1)) * stride);
  const sample: number[] = [];
  let place = 0;
  for (let afterId: number | undefined = rowsAfterId; afterId !== undefined; ) {
    const page: { ids: number[]; next: number | undefined } = await store.campaigns.rowIds({ id, tenant, afterId });
    for (const rowId of page.ids) if (place++ >= placeOf(sample.length)) sample.push(rowId);
    afterId = page.next;
  }
  return sample;
}
