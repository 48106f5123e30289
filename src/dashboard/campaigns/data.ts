import { useEffect, useState } from 'preact/hooks';
import type { CampaignChanges, CampaignReview, CampaignView, StartRequest } from '../../features/campaigns/schemas.js';
import type { Page } from '../../schema/common.js';
import { call, post, withQuery } from '../data/api.js';
import { type Resource, useResource } from '../data/resource.js';

const EVERY_MS = 3000;

export type Order = 'start' | 'pause' | 'resume' | 'cancel' | 'retry';

export function order<Reply>({ id }: { id: string }, verb: Order, body?: object): Promise<Reply> {
  return post(`v1/campaigns/${id}/${verb}`, body);
}

export function update({ id }: { id: string }, body: CampaignChanges): Promise<CampaignView> {
  return call(`v1/campaigns/${id}`, { method: 'PATCH', body });
}

/** The starts that have not been answered, by campaign. They outlive their page, so that Back cannot unlock a draft. */
export const pendingStarts = new Map<string, Promise<unknown>>();

export function start({ id }: CampaignView, body: StartRequest): Promise<unknown> {
  const started = pendingStarts.get(id) ?? order({ id }, 'start', body).finally(() => pendingStarts.delete(id));
  pendingStarts.set(id, started);
  return started;
}

export const useCampaign = (id: string): Resource<CampaignView> => useResource(`v1/campaigns/${id}`, () => EVERY_MS);

export function useCampaigns(query: Record<string, string | undefined>): Resource<Page<CampaignView>> {
  return useResource(withQuery('v1/campaigns', query), () => EVERY_MS);
}

/** A review reads every row. So unlike other resources, it has no time limit and is not read again after each action. */
export function useReview(id: string): Resource<CampaignReview> {
  const [reading, setReading] = useState<Omit<Resource<CampaignReview>, 'reload'>>({});
  function reload(): void {
    setReading({});
    call<CampaignReview>(`v1/campaigns/${id}/review`).then(
      (data) => setReading({ data }),
      (error) => setReading({ error }),
    );
  }
  useEffect(reload, [id]);
  return { ...reading, reload };
}

/** The newest that are running or paused. */
export function useCampaignsUnderWay(limit: number): Resource<CampaignView[]> {
  const running = useCampaigns({ state: 'running', limit: String(limit) });
  const paused = useCampaigns({ state: 'paused', limit: String(limit) });
  // For a moment after a pause, a campaign can be in both answers.
  const byId = new Map([running, paused].flatMap(({ data }) => data?.data ?? []).map((each) => [each.id, each]));
  const newestFirst = [...byId.values()].sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  return { ...running, data: running.data && paused.data && newestFirst.slice(0, limit) };
}
