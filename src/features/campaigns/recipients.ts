import { type Campaign, storedColumnsOf } from '../../core/campaign.js';
import { wrongState } from '../../core/campaign-states.js';
import { invalid } from '../../core/refusal.js';
import { checker } from '../../schema/checker.js';
import type { UploadBody } from '../../schema/upload.js';
import type { Store } from '../../service/queries/store.js';
import type { Service } from '../../service/service.js';
import { campaignRef } from '../messages/refs.js';
import type { Caller } from '../tenants/caller.js';
import { getCampaign } from './control.js';
import { forecastOf } from './forecast.js';
import { templatesFor } from './preflight.js';
import { ADDRESS_COLUMN, audienceColumnsOf } from './queries/follow-ups.js';
import type { LeftOutDetails } from './queries/left-out.js';
import type { Counted } from './queries/read.js';
import type { CampaignRef } from './queries/records.js';
import type { FileRow } from './queries/uploads.js';
import { Review } from './review.js';
import {
  type CampaignFile,
  type CampaignView,
  FileOptions,
  RecipientOptions,
  type RecipientReport,
} from './schemas.js';
import type { Upload } from './upload/importer.js';

const checkOptions = checker(RecipientOptions);
const checkFileOptions = checker(FileOptions);

/** Adds people to a draft: all who can be read or, if the upload fails, nobody. */
export async function addRecipients(
  service: Service,
  caller: Caller,
  id: string,
  body?: UploadBody,
  input?: RecipientOptions,
): Promise<RecipientReport> {
  const { engine, store, importer } = service;
  const options = checkOptions(input ?? {});
  const ref = campaignRef(caller, id);
  // Another tenant is turned away before it takes a place in the campaign's queue.
  const draft = await store.campaigns.find(ref);
  const review = options.dryRun ? await Review.of(engine, draft, engine.clock.nowMs()) : undefined;
  const { report, templates, rowsByTimeZone } = await importer.add(ref, {
    ...(await sourceOf(store, draft, body, options)),
    wordingsOf: async (campaign) => (await templatesFor(engine, campaign)) ?? [],
    divert: review && ((rows) => screen(store, review, JSON.parse(rows))),
  });
  const snapshot = await store.campaigns.get(ref);
  const stored = snapshot.campaigns[0] as Counted;
  if (!review) return { ...report, forecast: forecastOf(engine, snapshot, stored) };

  const leftOut = { rejected: report.rejected, duplicate: report.duplicates };
  const campaign = { ...stored.campaign, leftOut, templates: [...(stored.campaign.templates ?? []), ...templates] };
  const added = [...rowsByTimeZone].map(([timeZone, n]) => ({ state: 'queued', timeZone, n }) as const);
  const reviewed = await review.finish(snapshot, { campaign, counts: [...stored.counts, ...added] });
  const obstacles = reviewed.obstacles.map(({ path, message }) => `${path} ${message}`.trim());
  return { ...report, forecast: reviewed.forecast, obstacles, review: reviewed };
}

async function sourceOf(
  store: Store,
  { tenant }: Campaign,
  body: UploadBody | undefined,
  { fromFile, fromCampaign, who, keep: names = '', dryRun: _, ...options }: RecipientOptions,
): Promise<Pick<Upload, 'body' | 'options' | 'keep' | 'source'>> {
  const keep = names.split(',').flatMap((name) => name.trim() || []);
  if ((fromCampaign === undefined) !== (who === undefined))
    throw invalid([{ path: 'who', message: 'goes together with fromCampaign. Write both, or neither.' }]);
  if (fromFile && fromCampaign)
    throw invalid([{ path: 'fromFile', message: 'cannot stand beside fromCampaign. Write one.' }]);
  if (!fromCampaign || !who) return { body: fromFile ? undefined : (body ?? ''), options, keep, source: undefined };

  const source = await store.campaigns.find(campaignRef({ tenant }, fromCampaign));
  return {
    body: undefined,
    options: { phoneColumn: ADDRESS_COLUMN },
    keep: keep.length > 0 ? keep : storedColumnsOf(source),
    source: { id: source.id, who, header: audienceColumnsOf(source) },
  };
}

async function screen(store: Store, review: Review, fileRows: FileRow[]): Promise<void> {
  const rows: [number, string][] = [];
  for (const [row, contact, json, , reason] of fileRows) {
    if (!reason) {
      rows.push([row, contact]);
      continue;
    }
    const { to, column, message }: LeftOutDetails = JSON.parse(json);
    review.addExamples([{ row, to, reason, column, message }]);
  }
  review.add(await store.campaigns.screenRows({ ...review.plan, rows }));
}

export async function clearRecipients(service: Service, caller: Caller, id: string): Promise<CampaignView> {
  await service.importer.clear(campaignRef(caller, id));
  return getCampaign(service, caller, id);
}

export async function putCampaignFile(
  service: Service,
  caller: Caller,
  id: string,
  body: UploadBody,
  input?: FileOptions,
): Promise<CampaignFile> {
  const options = checkFileOptions(input ?? {});
  const draft = await findDraft(service, campaignRef(caller, id));
  await service.importer.keepFile(draft, body);
  return service.importer.peek(draft, options);
}

export async function getCampaignFile(
  service: Service,
  caller: Caller,
  id: string,
  input?: FileOptions,
): Promise<CampaignFile> {
  const options = checkFileOptions(input ?? {});
  return service.importer.peek(await findDraft(service, campaignRef(caller, id)), options);
}

async function findDraft({ store, clock }: Service, ref: CampaignRef): Promise<Campaign> {
  const campaign = await store.campaigns.find(ref);
  if (campaign.state !== 'draft') throw wrongState(campaign, clock.nowMs(), 'it takes no file');
  return campaign;
}
