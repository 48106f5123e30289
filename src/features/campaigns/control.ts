import { Readable } from 'node:stream';
import { formatId } from '../../core/ids.js';
import { invalid } from '../../core/refusal.js';
import { checker } from '../../schema/checker.js';
import type { Page } from '../../schema/common.js';
import type { Service } from '../../service/service.js';
import { idIn } from '../messages/refs.js';
import { actingTenant, type Caller, numberFor, scopeOf } from '../tenants/caller.js';
import { inspectUnfilled, scheduleOf } from './plan.js';
import { obstaclesTo } from './preflight.js';
import type { Counted, Snapshot } from './queries/read.js';
import { campaignRef } from './refs.js';
import {
  CampaignChanges,
  CampaignQuery,
  CampaignRequest,
  type CampaignView,
  type RetriedCampaign,
  RetryRequest,
} from './schemas.js';
import { campaignViews } from './view.js';

const checkRequest = checker(CampaignRequest);
const checkChanges = checker(CampaignChanges);
const checkQuery = checker(CampaignQuery);
const checkRetry = checker(RetryRequest);

const viewOf = ({ engine }: Service, snapshot: Snapshot) => campaignViews(engine, snapshot)[0] as CampaignView;

export async function createCampaign(service: Service, caller: Caller, input: CampaignRequest): Promise<CampaignView> {
  const request = checkRequest(input);
  const tenant = actingTenant(service.settings, caller, request.tenant);
  const number = numberFor(service.settings, tenant, request.from).name;
  inspectUnfilled(request.content);
  const content: unknown = JSON.parse(JSON.stringify(request.content));
  const fields = { tenant, number, name: request.name, content, ...scheduleOf(request) };
  return viewOf(service, await service.store.campaigns.create(fields));
}

export async function listCampaigns(
  service: Service,
  caller: Caller,
  input: CampaignQuery = {},
): Promise<Page<CampaignView>> {
  const { tenant, state, cursor, limit = 50 } = checkQuery(input);
  const filter = { tenant: scopeOf(caller, tenant), state, beforeId: idIn('cursor', 'cmp', cursor), limit };
  const { nextId, ...snapshot } = await service.store.campaigns.list(filter);
  return { data: campaignViews(service.engine, snapshot), next: nextId === undefined ? null : formatId('cmp', nextId) };
}

const byId =
  (name: 'get' | 'pause' | 'resume' | 'cancel') =>
  async (service: Service, caller: Caller, id: string): Promise<CampaignView> =>
    viewOf(service, await service.store.campaigns[name](campaignRef(caller, id)));

export const getCampaign = byId('get');
export const pauseCampaign = byId('pause');
export const resumeCampaign = byId('resume');
export const cancelCampaign = byId('cancel');

export async function updateCampaign(service: Service, caller: Caller, id: string, input: CampaignChanges) {
  const { name, ...times } = checkChanges(input);
  const changes = { ...(name && { name }), ...scheduleOf(times) };
  return viewOf(service, await service.store.campaigns.update({ ...campaignRef(caller, id), changes }));
}

export async function startCampaign(service: Service, caller: Caller, id: string): Promise<CampaignView> {
  const ref = campaignRef(caller, id);
  const { campaign } = (await service.store.campaigns.get(ref)).campaigns[0] as Counted;
  if (campaign.importing) await service.importer.tidy(ref.id);
  const obstacles = campaign.state === 'draft' ? await obstaclesTo(service.engine, campaign) : [];
  if (obstacles.length > 0) throw invalid(obstacles);
  return viewOf(service, await service.store.campaigns.start(ref));
}

export async function deleteCampaign(service: Service, caller: Caller, id: string): Promise<{ deleted: true }> {
  await service.store.campaigns.remove(campaignRef(caller, id));
  return { deleted: true };
}

/** The first rows go while the later ones are still being requeued. */
export async function retryCampaign(
  service: Service,
  caller: Caller,
  id: string,
  input?: RetryRequest,
): Promise<RetriedCampaign> {
  const { includeUnknown = false } = checkRetry(input ?? {});
  const ref = campaignRef(caller, id);
  let requeued = 0;
  let afterId: number | undefined;
  do {
    const step = await service.store.campaigns.retry({ ...ref, includeUnknown, afterId });
    requeued += step.requeued;
    afterId = step.next;
  } while (afterId !== undefined);
  return { ...(await getCampaign(service, caller, id)), requeued };
}

/** A refusal comes before the stream. Rows are read only as fast as they are taken. */
export async function campaignReport({ store }: Service, caller: Caller, id: string): Promise<Readable> {
  const ref = campaignRef(caller, id);
  let piece = await store.campaigns.report({ ...ref, afterId: undefined });
  async function* pieces(): AsyncGenerator<string> {
    yield piece.csv;
    while (piece.next !== undefined) {
      piece = await store.campaigns.report({ ...ref, afterId: piece.next });
      if (piece.csv !== '') yield piece.csv;
    }
  }
  return Readable.from(pieces(), { objectMode: false });
}
