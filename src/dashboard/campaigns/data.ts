import { useEffect } from 'preact/hooks';
import type { CampaignView } from '../../features/campaigns/schemas.js';
import type { Page } from '../../schema/common.js';
import { post } from '../data/api.js';
import { type Resource, useResource } from '../data/resource.js';

const EVERY_MS = 3000;
const changes = new EventTarget();

export type Order = 'start' | 'pause' | 'resume' | 'cancel';

/** Whatever shows campaigns then reads them again, without waiting for its next poll. */
export async function order({ id }: { id: string }, verb: Order): Promise<void> {
  await post(`v1/campaigns/${id}/${verb}`);
  changes.dispatchEvent(new Event('change'));
}

export function useCampaignResource<Data>(path: string): Resource<Data> {
  const resource = useResource<Data>(path, () => EVERY_MS);
  useEffect(() => {
    changes.addEventListener('change', resource.reload);
    return () => changes.removeEventListener('change', resource.reload);
  }, []);
  return resource;
}

/** The newest that are running or paused. */
export function useCampaignsUnderWay(limit: number): Resource<CampaignView[]> {
  const running = useCampaignResource<Page<CampaignView>>(`v1/campaigns?state=running&limit=${limit}`);
  const paused = useCampaignResource<Page<CampaignView>>(`v1/campaigns?state=paused&limit=${limit}`);
  // For a moment after a pause, a campaign can be in both answers.
  const byId = new Map([running, paused].flatMap(({ data }) => data?.data ?? []).map((each) => [each.id, each]));
  const newestFirst = [...byId.values()].sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  return { ...running, data: running.data && paused.data && newestFirst.slice(0, limit) };
}
