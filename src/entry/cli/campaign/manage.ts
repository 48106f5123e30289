import type {
  CampaignQuery,
  CampaignView,
  RetriedCampaign,
  RetryRequest,
} from '../../../features/campaigns/schemas.js';
import type { Page } from '../../../schema/common.js';
import { Client, path } from '../client.js';
import type { DaemonOptions } from '../options.js';
import { count } from '../output/figures.js';
import { show } from '../output/print.js';
import { describeCampaign, describeList } from './describe.js';
import { exitCodeAfter, follow } from './follow.js';

export async function list(options: DaemonOptions & CampaignQuery): Promise<void> {
  const { tenant, state, from, search, limit, cursor } = options;
  const page = await new Client(options).get<Page<CampaignView>>('/v1/campaigns', {
    tenant,
    state,
    from,
    search,
    limit,
    cursor,
  });
  show(options, page, ({ data, next }) => [...describeList(data), ...(next ? [`For more: --cursor ${next}`] : [])]);
}

export async function showOne(id: string, options: DaemonOptions & { watch?: boolean }): Promise<void> {
  const client = new Client(options);
  const now = await client.get<CampaignView>(path`/v1/campaigns/${id}`);
  const campaign = options.watch ? await follow(client, now) : now;
  show(options, campaign, describeCampaign);
  if (options.watch) process.exitCode = exitCodeAfter(campaign);
}

export async function control(verb: string, id: string, options: DaemonOptions): Promise<void> {
  show(options, await new Client(options).post<CampaignView>(path`/v1/campaigns/${id}/${verb}`), describeCampaign);
}

export async function remove(id: string, options: DaemonOptions): Promise<void> {
  show(options, await new Client(options).delete<object>(path`/v1/campaigns/${id}`), () => [`Deleted ${id}.`]);
}

export async function retry(id: string, options: DaemonOptions & RetryRequest): Promise<void> {
  const { includeUnknown } = options;
  const campaign = await new Client(options).post<RetriedCampaign>(path`/v1/campaigns/${id}/retry`, { includeUnknown });
  show(options, campaign, () => [`Requeued: ${count(campaign.requeued)}.`, ...describeCampaign(campaign)]);
}
