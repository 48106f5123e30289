import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isOpen } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import type { CampaignView, RecipientOptions, RecipientReport } from '../../../features/campaigns/schemas.js';
import type { MessageView } from '../../../features/messages/schemas.js';
import { Client, path } from '../client.js';
import { EXIT } from '../exit-codes.js';
import type { DaemonOptions } from '../options.js';
import { note, print, show } from '../output/print.js';
import { type ContentOptions, contentFor } from './content.js';
import { describeCampaign, describeFile, describeTest, withFlags } from './describe.js';
import { exitCodeAfter, follow } from './follow.js';

const TRIES = 3;
const TEST_LOOKS = 30;
const AGAIN_AFTER_MS = 300;

interface SendOptions extends DaemonOptions, ContentOptions, RecipientOptions {
  from: string;
  name?: string;
  sendAt?: string;
  expiresAt?: string;
  sendWindow?: { from: string; to: string };
  timeZone?: string;
  timeZoneColumn?: string;
  rate?: number;
  default?: Record<string, string>;
  testTo?: string;
  allowRepeat?: boolean;
  strict?: boolean;
  wait: boolean;
}

/** Without a file, it is a follow-up. */
export async function send(file: string | undefined, options: SendOptions): Promise<void> {
  const client = new Client(options);
  const request = { ...(await requestFor(client, file, options)), idempotencyKey: randomUUID() };
  const { id } = await repeating(() => client.post<CampaignView>('/v1/campaigns', request));
  const { recipients, test, started } = await leavingNoDraft(client, id, async () => {
    const recipients = await addRecipients(id, file, options).catch(refuseWithFlags);
    const { dryRun, testTo, strict } = options;
    if (!options.json) print(...describeFile(recipients, Boolean(dryRun || testTo)));
    if (recipients.added === 0) note(nobodyIn(recipients));
    const maySend = !dryRun && recipients.added > 0 && !(strict && recipients.rejected > 0);
    const test = maySend && testTo ? await sendTest(client, id, testTo) : undefined;
    return {
      recipients,
      test,
      started: maySend && !testTo ? await start(client, id, options).catch(refuseWithFlags) : null,
    };
  });

  const follows = started?.state === 'running' && options.wait;
  if (follows) note(`Started ${id}. It goes on if you leave; \`fairlane campaign pause ${id}\` stops it.`);
  const campaign = follows ? await follow(client, started) : started;
  show(options, { recipients, campaign, test }, () => {
    if (campaign) return describeCampaign(campaign);
    return [test ? describeTest(test) : 'Nothing was sent.'];
  });

  const fileIsSound = recipients.added > 0 && recipients.rejected === 0 && !recipients.obstacles?.length;
  const testFailed = test?.state === 'failed' || test?.state === 'skipped';
  process.exitCode = (follows && campaign && exitCodeAfter(campaign)) || (fileIsSound && !testFailed ? 0 : EXIT.failed);
}

async function requestFor(client: Client, file: string | undefined, options: SendOptions): Promise<object> {
  const { tenant, from, rate, sendAt, expiresAt, timeZone, timeZoneColumn } = options;
  const name = options.name ?? (file ? basename(file) : `${options.who} of ${options.fromCampaign}`).slice(0, 200);
  const sendWindow = options.sendWindow && { ...options.sendWindow, timeZone, timeZoneColumn };
  const content = await contentFor(client, options);
  return { tenant, name, from, content, defaults: options.default, rate, sendAt, expiresAt, sendWindow };
}

function addRecipients(id: string, file: string | undefined, options: SendOptions): Promise<RecipientReport> {
  const { phoneColumn, countryColumn, country, sheet, encoding, keep, fromCampaign, who, dryRun } = options;
  const query = { phoneColumn, countryColumn, country, sheet, encoding, keep, fromCampaign, who, dryRun };
  const route = path`/v1/campaigns/${id}/recipients`;
  const client = new Client(options, { isPatient: true });
  return file ? client.upload(route, file, query) : client.post(route, {}, query);
}

function nobodyIn({ rejected }: RecipientReport): string {
  return `fairlane: there is nobody to send to: ${rejected > 0 ? 'every row was rejected' : 'the file has no rows below its header'}.`;
}

/** Waits a little for its outcome, since a test that is skipped or refused says much. */
async function sendTest(client: Client, id: string, to: string): Promise<MessageView> {
  const request = { to, idempotencyKey: randomUUID() };
  let test = await repeating(() => client.post<MessageView>(path`/v1/campaigns/${id}/test`, request));
  for (let looks = 0; looks < TEST_LOOKS && isOpen(test.state); looks++) {
    await sleep(AGAIN_AFTER_MS);
    test = await repeating(() => client.get<MessageView>(path`/v1/messages/${test.id}`));
  }
  return test;
}

/** A start whose answers were all lost may have taken effect, so it must not pass for something to try again. */
function start(client: Client, id: string, { allowRepeat }: SendOptions): Promise<CampaignView> {
  return repeating(() => client.post<CampaignView>(path`/v1/campaigns/${id}/start`, { allowRepeat })).catch(
    (error: FairlaneError) => {
      const advice = `Before you send the file again, see in \`fairlane campaign list\` whether ${id} has started.`;
      throw error.retryable ? new FairlaneError('conflict', `${error.message} ${advice}`) : error;
    },
  );
}

/** For a call that is safe to repeat when its answer is lost. */
async function repeating<Result>(call: () => Promise<Result>, tries = TRIES): Promise<Result> {
  return call().catch(async (error: FairlaneError) => {
    if (error.code !== 'unavailable' || tries === 1) throw error;
    await sleep(AGAIN_AFTER_MS);
    return repeating(call, tries - 1);
  });
}

function refuseWithFlags(error: unknown): never {
  throw error instanceof FairlaneError ? new FairlaneError(error.code, withFlags(error.message), error.issues) : error;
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
