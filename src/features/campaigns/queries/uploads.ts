import { type Campaign, NOBODY } from '../../../core/campaign.js';
import { templateSubject } from '../../../core/hold.js';
import { type Message, NO_HISTORY } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import { MESSAGE_STATES } from '../../../core/words.js';
import { queuedByTenant } from '../../../store/messages/counts.js';
import { addMessages } from '../../../store/messages/message-set.js';
import { procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { People } from '../../conversations/queries/people.js';
import { refusalIfFull } from '../../messages/queries/enqueue.js';
import { wrongState } from './control.js';
import { lockCampaign, saveCampaign } from './records.js';
import { addedStretchOf, type CampaignRef, countsOf, findCampaign, totalOf } from './rows.js';

// An upload is written in many commits, and counts only after `completeUpload`. See `Campaign.importing`.

const background = { background: true };
const CONTACTS_PER_PAGE = 2000;

/** `values` is the row's stored content. */
export type NewRow = [row: number, contact: string, values: string, timeZone: string];

async function draftFor(tx: Transaction, ref: CampaignRef): Promise<Campaign> {
  const campaign = await findCampaign(tx, ref, 'lock');
  if (campaign.state !== 'draft') throw wrongState(campaign, tx, 'it takes no more recipients. Make a new campaign');
  return campaign;
}

async function draftBeingFilled(tx: Transaction, ref: CampaignRef): Promise<Campaign> {
  const campaign = await draftFor(tx, ref);
  if (campaign.importing?.node === tx.session.node) return campaign;
  throw new FairlaneError('unavailable', 'The upload was interrupted, and added nobody. Send it again.');
}

/** A dry run only looks. */
export const openUpload = procedure(async (tx, ref: CampaignRef & { dryRun: boolean }): Promise<Campaign> => {
  const campaign = await draftFor(tx, ref);
  if (campaign.importing) throw new FairlaneError('conflict', 'Another upload is being read. Wait for its answer.');
  if (ref.dryRun) return campaign;
  const [afterId = 0] = await tx.db.nextIds('messages', 1);
  const rowsBefore = totalOf(await countsOf(tx, [ref.id], MESSAGE_STATES));
  const opened = { ...campaign, importing: { node: tx.session.node, afterId, rowsBefore } };
  await saveCampaign(tx, opened);
  return opened;
});

/** `rows` is JSON, which crosses the main thread as one copy where objects would be built twice. */
export const addRows = procedure(async (tx, input: CampaignRef & { rows: string; cost: number }): Promise<void> => {
  const { db, session, nowMs } = tx;
  const { id: campaign, tenant, number } = await draftBeingFilled(tx, input);
  const rows: NewRow[] = JSON.parse(input.rows);
  const full = refusalIfFull(tx, tenant, (await queuedByTenant(db, [tenant])).get(tenant) ?? 0, rows.length);
  if (full) throw full;

  const streams = new Map<string, number>();
  for (const timeZone of new Set(rows.map((row) => row[3]))) {
    streams.set(timeZone, (await session.streams.ensure(db, { tenant, number, lane: 'bulk', campaign, timeZone })).id);
  }
  const ids = await db.nextIds('messages', rows.length);
  const messages = rows.map(
    ([row, contact, content, timeZone], index): Message => ({
      id: ids[index] as number,
      stream: streams.get(timeZone) as number,
      state: 'queued',
      reason: null,
      dueAtMs: nowMs,
      line: null,
      place: 0,
      contact,
      content,
      laneReason: 'campaign',
      cost: input.cost,
      createdAtMs: nowMs,
      sendAtMs: nowMs,
      expiresAtMs: null,
      details: { row },
      history: NO_HISTORY,
    }),
  );
  await addMessages(tx, messages);
  // A draft's rows cannot go, and its start tells the scheduler of them.
  for (const stream of streams.values()) tx.ready.delete(stream);
}, background);

export const completeUpload = procedure(async (tx, input: CampaignRef & Required<Pick<Campaign, 'templates'>>) => {
  const campaign = await draftBeingFilled(tx, input);
  const all = [...(campaign.templates ?? []), ...input.templates];
  const templates = [...new Map(all.map((each) => [templateSubject(each), each])).values()];
  await saveCampaign(tx, { ...campaign, templates, importing: undefined });
});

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
  const { ids, next } = await addedStretchOf(tx, await findCampaign(tx, input), input.afterId, CONTACTS_PER_PAGE);
  const found = await tx.db.tuples<[string]>(`SELECT contact FROM messages WHERE id IN :ints AND contact <> ''`, ids);
  return { contacts: found.flat(), next };
}, background);

/** The main contact of each of these whom the number's account knows under another. */
export const mainContacts = procedure(async (tx, input: { number: string; contacts: string[] }) => {
  const people = await People.load(tx, input.contacts);
  const account = tx.session.accountOf(input.number);
  const pairs = input.contacts.map((contact) => [contact, people.aliasesOf(account, contact)[0] as string] as const);
  return Object.fromEntries(pairs.filter(([contact, main]) => contact !== main));
}, background);
