import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import type { Campaign } from '../../core/campaign.js';
import type { Move } from '../../core/campaign-audience.js';
import type { CampaignEdit } from '../../core/campaign-states.js';
import { formatId } from '../../core/ids.js';
import { invalid } from '../../core/refusal.js';
import { quoted } from '../../recipients/limits.js';
import { KeyedQueues } from '../../runtime/keyed-queues.js';
import { nextTurn } from '../../runtime/turns.js';
import { checker } from '../../schema/checker.js';
import type { Page } from '../../schema/common.js';
import type { Service } from '../../service/service.js';
import { campaignRef, idIn } from '../messages/refs.js';
import { actingTenant, type Caller, numberFor, scopeOf } from '../tenants/caller.js';
import { checkContent, copyOf, scheduleOf } from './plan.js';
import { obstaclesTo } from './preflight.js';
import type { CampaignSnapshot, Counted } from './queries/read.js';
import { compareWithRecent } from './repeats.js';
import {
  CampaignChanges,
  CampaignQuery,
  CampaignRequest,
  type CampaignView,
  ReportQuery,
  type RetriedCampaign,
  RetryRequest,
  StartRequest,
} from './schemas.js';
import { campaignViews } from './view.js';

const checkRequest = checker(CampaignRequest);
const checkChanges = checker(CampaignChanges);
const checkQuery = checker(CampaignQuery);
const checkStart = checker(StartRequest);
const checkReport = checker(ReportQuery);
const checkRetry = checker(RetryRequest);

const viewOf = ({ engine }: Service, snapshot: CampaignSnapshot) => campaignViews(engine, snapshot)[0] as CampaignView;

export async function createCampaign(service: Service, caller: Caller, input: CampaignRequest): Promise<CampaignView> {
  const request = checkRequest(copyOf(input));
  const { name, content, defaults, idempotencyKey: key } = request;
  const tenant = actingTenant(service.settings, caller, request.tenant);
  const number = numberFor(service.settings, tenant, request.from).name;
  checkContent(content, defaults);
  const fields = { tenant, number, name, content, defaults, ...scheduleOf(request) };
  return viewOf(
    service,
    await service.store.campaigns.create({
      ...fields,
      key,
      fingerprint: key && hash('sha256', JSON.stringify(fields), 'base64url'),
    }),
  );
}

/** It is read and forecast a few campaigns at a time, so that neither thread is kept for long. */
export async function listCampaigns(
  service: Service,
  caller: Caller,
  input: CampaignQuery = {},
): Promise<Page<CampaignView>> {
  const { tenant, state, from, search, cursor, limit = 50 } = checkQuery(input);
  const filter = { tenant: scopeOf(caller, tenant), state, number: from, search };
  const data: CampaignView[] = [];
  let beforeId = idIn('cursor', 'cmp', cursor);
  do {
    const { nextId, ...snapshot } = await service.store.campaigns.list({
      ...filter,
      beforeId,
      limit: limit - data.length,
    });
    // Without this, the answers to several lists follow each other with no turn for timers or sockets.
    await nextTurn(caller.tenant);
    data.push(...campaignViews(service.engine, snapshot));
    beforeId = nextId;
  } while (beforeId !== undefined && data.length < limit);
  return { data, next: beforeId === undefined ? null : formatId('cmp', beforeId) };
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
  const { name, from, content, defaults, allowRepeat, ...schedule } = checkChanges(copyOf(input));
  const ref = campaignRef(caller, id);
  const campaign = await service.store.campaigns.find(ref);
  const changes: CampaignEdit = { ...(name && { name }), ...scheduleOf(schedule) };
  if (from !== undefined) changes.number = numberFor(service.settings, campaign.tenant, from).name;
  if (content !== undefined) changes.content = content;
  if (defaults !== undefined) changes.defaults = defaults ?? undefined;
  if (content || defaults) checkContent(content ?? campaign.content, defaults ?? {});
  const update: Write = (compared) => service.store.campaigns.update({ ...ref, changes, compared });
  const move = 'sendAtMs' in changes && !allowRepeat ? { sendAtMs: changes.sendAtMs } : undefined;
  return viewOf(service, await (move ? unlessRepeat(service, campaign, update, move) : update()));
}

/** By node and tenant. Starts that ran side by side would each have to compare again whenever another went through. */
const starts = new KeyedQueues<string>();

export async function startCampaign(
  service: Service,
  caller: Caller,
  id: string,
  input?: StartRequest,
): Promise<CampaignView> {
  const { allowRepeat = false } = checkStart(input ?? {});
  const { engine, store, importer } = service;
  const ref = campaignRef(caller, id);
  const campaign = await store.campaigns.find(ref);
  if (campaign.importing) await importer.tidy(ref.id);
  const obstacles = campaign.state === 'draft' ? await obstaclesTo(engine, campaign) : [];
  if (obstacles.length > 0) throw invalid(obstacles);
  const start: Write = (compared) => store.campaigns.start({ ...ref, compared });
  const snapshot = await (allowRepeat ? start() : unlessRepeat(service, campaign, start));
  importer.files.drop(ref.id);
  return viewOf(service, snapshot);
}

type Write = (compared?: number[]) => Promise<CampaignSnapshot>;

/** Starts a draft or, with `move`, changes a campaign's time. */
function unlessRepeat({ engine, store }: Service, { id, tenant }: Campaign, write: Write, move?: Move) {
  const isDone = ({ campaign }: Counted): boolean =>
    move ? campaign.sendAtMs === move.sendAtMs : campaign.state !== 'draft';
  return starts.run(`${engine.node} ${tenant}`, async (): Promise<CampaignSnapshot> => {
    let snapshot = await store.campaigns.get({ id, tenant });
    do {
      const { compared, repeats } = await compareWithRecent(store, snapshot.campaigns[0] as Counted, move);
      if (repeats) {
        const message = `is needed: ${repeats.id} (${quoted(repeats.name)}) has the same message for over half of these people, within 12 hours. Give it only if they should get that twice.`;
        throw invalid([{ path: 'allowRepeat', message }], 'conflict');
      }
      snapshot = await write(compared);
    } while (!snapshot.campaigns.every(isDone));
    return snapshot;
  });
}

export async function deleteCampaign(service: Service, caller: Caller, id: string): Promise<{ deleted: true }> {
  const ref = campaignRef(caller, id);
  await service.store.campaigns.remove(ref);
  service.importer.files.drop(ref.id);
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
export async function campaignReport(
  { store }: Service,
  caller: Caller,
  id: string,
  input?: ReportQuery,
): Promise<Readable> {
  const ref = { ...campaignRef(caller, id), all: checkReport(input ?? {}).rows === 'all' };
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
