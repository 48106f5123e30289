import { type Campaign, type LeftOutReason, NOBODY, storedColumnsOf } from '../../../core/campaign.js';
import { wrongState } from '../../../core/campaign-states.js';
import { columnsOf } from '../../../core/fill.js';
import { templateSubject } from '../../../core/hold.js';
import { type Message, NO_HISTORY } from '../../../core/message.js';
import { FairlaneError, invalid } from '../../../core/refusal.js';
import type { Category } from '../../../core/words.js';
import { asObject } from '../../../schema/json.js';
import { queuedByTenant } from '../../../store/messages/counts.js';
import { addMessages } from '../../../store/messages/message-set.js';
import { LONG_RUNNING, procedure } from '../../../store/procedure.js';
import { inInts, sql, type Value } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { templateOf } from '../../../whatsapp/content.js';
import { categoryOf } from '../../consent/queries/categories.js';
import { People } from '../../conversations/queries/people.js';
import { refusalIfFull } from '../../messages/queries/enqueue.js';
import { claimSource, type FollowUpSource } from './follow-ups.js';
import { ADD_LEFT_OUT } from './left-out.js';
import { CAMPAIGN_CHANGE, type CampaignRef, findCampaign, lockCampaign, saveCampaign } from './records.js';
import { addedIdsOf, rowCountOf } from './rows.js';

// An upload is written in many commits, and counts only after `completeUpload`. See `Campaign.importing`.

const MAX_KEPT_COLUMNS = 200;
const CONTACTS_PER_PAGE = 2000;

/** `json` is the row's values or, for one that is left out, its `LeftOutDetails`. */
export type FileRow = [row: number, contact: string, json: string, timeZone: string, leftOut?: LeftOutReason];

async function draftFor(tx: Transaction, ref: CampaignRef): Promise<Campaign> {
  const campaign = await findCampaign(tx, ref, 'lock');
  if (campaign.state !== 'draft')
    throw wrongState(campaign, tx.nowMs, 'it takes no more recipients. Make a new campaign');
  return campaign;
}

export const noteFile = procedure(async (tx, { fileId, ...ref }: CampaignRef & { fileId: string }): Promise<void> => {
  await saveCampaign(tx, { ...(await draftFor(tx, ref)), fileId });
}, CAMPAIGN_CHANGE);

/** A call of a broken upload may still be waiting when the next one opens, so each names its own. */
export type UploadRef = CampaignRef & { afterId: number | undefined };

async function draftBeingFilled(tx: Transaction, ref: UploadRef): Promise<Campaign> {
  const campaign = await draftFor(tx, ref);
  if (campaign.importing?.node === tx.session.node && campaign.importing.afterId === ref.afterId) return campaign;
  throw new FairlaneError('unavailable', 'The upload was interrupted, and added nobody. Send it again.');
}

export interface NewUpload extends CampaignRef {
  /** It only looks. */
  dryRun: boolean;
  keep: string[];
  source: FollowUpSource | undefined;
}

/** Returns the draft, with all the columns that this upload must keep. */
export const openUpload = procedure(async (tx, upload: NewUpload): Promise<Campaign> => {
  const campaign = await draftFor(tx, upload);
  if (campaign.importing) throw new FairlaneError('conflict', 'Another upload is being read. Wait for its answer.');
  const stored = storedColumnsOf(campaign);
  const keep = [...new Set([...(campaign.keep ?? []), ...upload.keep.filter((name) => !stored.includes(name))])];
  if (keep.length > MAX_KEPT_COLUMNS)
    throw invalid([{ path: 'keep', message: `names over ${MAX_KEPT_COLUMNS} columns. Keep fewer.` }]);
  const [afterId] = upload.dryRun ? [] : await tx.db.nextIds('messages', 1);
  if (upload.source) await claimSource(tx, campaign, upload.source, afterId);
  if (afterId === undefined) return { ...campaign, keep };
  const importing = { node: tx.session.node, afterId, rowsBefore: await rowCountOf(tx, campaign, 'all') };
  await saveCampaign(tx, { ...campaign, importing });
  return { ...campaign, importing, keep };
}, CAMPAIGN_CHANGE);

/** `rows` is JSON, which crosses the main thread as one copy where objects would be built twice. */
export const addRows = procedure(async (tx, input: UploadRef & { rows: string; cost: number }): Promise<void> => {
  const { db, session, nowMs } = tx;
  const { id: campaign, tenant, number, content: unfilled } = await draftBeingFilled(tx, input);
  const rows: FileRow[] = JSON.parse(input.rows);
  const added = rows.filter(([, , , , leftOut]) => !leftOut);
  const full =
    added.length > 0 && refusalIfFull(tx, tenant, (await queuedByTenant(db, [tenant])).get(tenant) ?? 0, added.length);
  if (full) throw full;

  const streams = new Map<string, number>();
  for (const timeZone of new Set(added.map((row) => row[3]))) {
    streams.set(timeZone, (await session.streams.ensure(db, { tenant, number, lane: 'bulk', campaign, timeZone })).id);
  }
  const category = await fixedCategoryOf(tx, number, unfilled);
  const messages: Message[] = [];
  const leftOut: Value[][] = [];
  for (const [index, id] of (await db.nextIds('messages', rows.length)).entries()) {
    const [row, contact, content, timeZone, reason] = rows[index] as FileRow;
    if (reason) {
      leftOut.push([campaign, reason, id, row, contact || null, content]);
      continue;
    }
    messages.push({
      id,
      stream: streams.get(timeZone) as number,
      state: 'queued',
      reason: null,
      dueAtMs: nowMs,
      lock: null,
      place: 0,
      contact,
      content,
      laneReason: 'campaign',
      template: undefined,
      category,
      inBatch: false,
      cost: input.cost,
      createdAtMs: nowMs,
      sendAtMs: nowMs,
      expiresAtMs: null,
      idempotencyKey: undefined,
      details: { row },
      history: NO_HISTORY,
      isDamaged: undefined,
    });
  }
  await addMessages(tx, messages);
  await db.write(ADD_LEFT_OUT, leftOut);
  // A draft's rows cannot go, and its start tells the scheduler of them.
  for (const stream of streams.values()) tx.ready.delete(stream);
}, LONG_RUNNING);

/** Without it, admission would have to rewrite each row as it begins. Undefined if a column names the template. */
async function fixedCategoryOf(tx: Transaction, number: string, content: unknown): Promise<Category | undefined> {
  const template = templateOf(asObject(content));
  return template && columnsOf(template).length === 0 ? categoryOf(tx, number, templateSubject(template)) : undefined;
}

type UploadResult = Pick<Campaign, 'keep'> &
  Required<Pick<Campaign, 'templates'>> &
  Record<'added' | 'rejected' | 'duplicates', number>;

export const completeUpload = procedure(async (tx, input: UploadRef & UploadResult) => {
  const { importing, ...campaign } = await draftBeingFilled(tx, input);
  const all = [...(campaign.templates ?? []), ...input.templates];
  const { rejected = 0, duplicate = 0 } = campaign.leftOut ?? {};
  await saveCampaign(tx, {
    ...campaign,
    templates: [...new Map(all.map((each) => [templateSubject(each), each])).values()],
    keep: input.keep,
    leftOut: { rejected: rejected + input.rejected, duplicate: duplicate + input.duplicates },
    lastFileAfterId: input.added > 0 ? importing?.afterId : campaign.lastFileAfterId,
  });
}, CAMPAIGN_CHANGE);

/** Gives up this node's upload, if it has one. Says whether the campaign has an unfinished upload, of any node. */
export const abandonUpload = procedure(async (tx, id: number): Promise<boolean> => {
  const campaign = await lockCampaign(tx, id);
  if (campaign?.importing?.node === tx.session.node) {
    await saveCampaign(tx, { ...campaign, importing: { ...campaign.importing, node: NOBODY } });
  }
  return campaign?.importing !== undefined;
});

/** A page of the people whom earlier uploads added. */
export const contacts = procedure(async (tx, input: CampaignRef & { afterId: number }) => {
  const { ids, next } = await addedIdsOf(tx, await findCampaign(tx, input), input.afterId, CONTACTS_PER_PAGE);
  const found = await tx.db.tuples<[string]>(
    sql`SELECT contact FROM messages WHERE id ${inInts(ids)} AND contact <> ''`,
  );
  return { contacts: found.flat(), next };
}, LONG_RUNNING);

/** For each of these who is known under other names too, the one that stands for them all. */
export const mainContacts = procedure(async (tx, input: { tenant: string; number: string; contacts: string[] }) => {
  const people = await People.load(tx, input.contacts);
  const account = tx.session.accountOf(input.number);
  const pairs = input.contacts.map((contact) => [contact, people.keyOf(account, contact)] as const);
  return Object.fromEntries(pairs.filter(([contact, main]) => contact !== main));
}, LONG_RUNNING);
