import { FairlaneError } from '../../core/refusal.js';
import { checker } from '../../schema/checker.js';
import type { UploadBody } from '../../schema/upload.js';
import type { Service } from '../../service/service.js';
import type { Caller } from '../tenants/caller.js';
import { forecastOf } from './outlook.js';
import { obstaclesTo } from './preflight.js';
import type { Counted } from './queries/read.js';
import { campaignRef } from './refs.js';
import { RecipientOptions, type RecipientReport } from './schemas.js';

const checkOptions = checker(RecipientOptions);

/** Adds a file's people to a draft: all who can be read or, if the upload fails, nobody. */
export async function addRecipients(
  { engine, store, importer }: Service,
  caller: Caller,
  id: string,
  body: UploadBody,
  input?: RecipientOptions,
): Promise<RecipientReport> {
  const options = checkOptions(input ?? {});
  const ref = campaignRef(caller, id);
  // Another tenant is turned away before it takes a place in the campaign's line.
  await store.campaigns.get(ref);
  const { report, templates, rowsByTimeZone } = await importer.add(ref, body, options);
  const snapshot = await store.campaigns.get(ref);
  const stored = snapshot.campaigns[0] as Counted;
  if (!options.dryRun) return { ...report, forecast: forecastOf(engine, snapshot, stored) };

  const campaign = { ...stored.campaign, templates: [...(stored.campaign.templates ?? []), ...templates] };
  const added = [...rowsByTimeZone].map(([timeZone, n]) => ({ state: 'queued', timeZone, n }) as const);
  const obstacles = await obstaclesTo(engine, campaign).then(
    (issues) => issues.map(({ path, message }) => `${path} ${message}`),
    (error: unknown) => (error instanceof FairlaneError ? [error.message] : Promise.reject(error)),
  );
  const forecast = forecastOf(engine, snapshot, { campaign, counts: [...stored.counts, ...added] });
  return { ...report, forecast, obstacles };
}
