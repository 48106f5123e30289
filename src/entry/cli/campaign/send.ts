import { basename } from 'node:path';
import { FairlaneError } from '../../../core/refusal.js';
import type { CampaignView, RecipientOptions, RecipientReport } from '../../../features/campaigns/schemas.js';
import { Client, path } from '../client.js';
import { EXIT } from '../exit-codes.js';
import type { DaemonOptions } from '../options.js';
import { note, print, show } from '../output/print.js';
import { type ContentOptions, contentFor } from './content.js';
import { describeCampaign, describeFile, withFlags } from './describe.js';
import { exitCodeAfter, follow } from './follow.js';

interface SendOptions extends DaemonOptions, ContentOptions, RecipientOptions {
  from: string;
  name?: string;
  sendAt?: string;
  expiresAt?: string;
  sendWindow?: { from: string; to: string };
  timeZone?: string;
  timeZoneColumn?: string;
  strict?: boolean;
  wait: boolean;
}

export async function send(file: string, options: SendOptions): Promise<void> {
  const client = new Client(options);
  const { id } = await client.post<CampaignView>('/v1/campaigns', await requestFor(client, file, options));
  const { recipients, started } = await leavingNoDraft(client, id, async () => {
    const recipients = await upload(client, id, file, options);
    if (!options.json) print(...describeFile(recipients, options.dryRun === true));
    const mayStart = !options.dryRun && recipients.added > 0 && !(options.strict && recipients.rejected > 0);
    return { recipients, started: mayStart ? await start(client, id) : null };
  });

  const follows = started?.state === 'running' && options.wait;
  if (follows) note(`Started ${id}. It goes on if you leave; \`fairlane campaign pause ${id}\` stops it.`);
  const campaign = follows ? await follow(client, started) : started;
  show(options, { recipients, campaign }, () => (campaign ? describeCampaign(campaign) : ['Nothing was sent.']));

  const fileIsSound = recipients.added > 0 && recipients.rejected === 0 && !recipients.obstacles?.length;
  process.exitCode = (follows && campaign && exitCodeAfter(campaign)) || (fileIsSound ? 0 : EXIT.failed);
}

async function requestFor(client: Client, file: string, options: SendOptions): Promise<object> {
  const { tenant, from, name = basename(file).slice(0, 200), sendAt, expiresAt, timeZone, timeZoneColumn } = options;
  const sendWindow = options.sendWindow && { ...options.sendWindow, timeZone, timeZoneColumn };
  return { tenant, name, from, content: await contentFor(client, options), sendAt, expiresAt, sendWindow };
}

function upload(client: Client, id: string, file: string, options: SendOptions): Promise<RecipientReport> {
  const { phoneColumn, countryColumn, country, sheet, encoding, dryRun } = options;
  const query = { phoneColumn, countryColumn, country, sheet, encoding, dryRun };
  return client.upload<RecipientReport>(path`/v1/campaigns/${id}/recipients`, file, query).catch((error) => {
    throw error instanceof FairlaneError
      ? new FairlaneError(error.code, withFlags(error.message), error.issues)
      : error;
  });
}

/** A start whose answer was lost may have taken effect, so it must not pass for something to try again. */
function start(client: Client, id: string): Promise<CampaignView> {
  return client.post<CampaignView>(path`/v1/campaigns/${id}/start`).catch((error: FairlaneError) => {
    const advice = `Before you send the file again, see in \`fairlane campaign list\` whether ${id} has started.`;
    throw error.retryable ? new FairlaneError('conflict', `${error.message} ${advice}`) : error;
  });
}

/** Deletes the draft unless `work` starts it: after a dry run, a refusal or Ctrl-C. */
async function leavingNoDraft<Result extends { started: CampaignView | null }>(
  client: Client,
  id: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const remove = () =>
    client.delete(path`/v1/campaigns/${id}`).catch(() => note(`${id} is still there. See \`fairlane campaign show\`.`));
  const interrupted = (): void => void remove().then(() => process.kill(process.pid, 'SIGINT'));
  process.once('SIGINT', interrupted);
  let result: Result | undefined;
  try {
    result = await work();
    return result;
  } finally {
    if (!result?.started) await remove();
    process.off('SIGINT', interrupted);
  }
}
