import type { Campaign } from '../../../core/campaign.js';
import { goesNear, type Move, mayRepeat, REPEAT_WITHIN_MS, startMsOf } from '../../../core/campaign-audience.js';
import { columnsOf, compileContent } from '../../../core/fill.js';
import type { Message } from '../../../core/message.js';
import { withSortedKeys } from '../../../schema/json.js';
import { selectMessages } from '../../../store/messages/select.js';
import { LONG_RUNNING, procedure } from '../../../store/procedure.js';
import { inInts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { People } from '../../conversations/queries/people.js';
import { selectMedia } from '../../media/queries/files.js';
import { type CampaignRef, campaignsWhere, findCampaign } from './records.js';
import { addedIdsOf, placesOf, rowsTo, valuesOf } from './rows.js';

const MAX_NEIGHBOURS = 100;
// Each about 3 ms of work.
const IDS_AT_ONCE = 5000;
const PROBES_AT_ONCE = 2000;
const ROWS_AT_ONCE = 50;

type Subject = CampaignRef & { move: Move | undefined };

/** The tenant's newest campaigns that send at about the time that this one would, once started or moved. */
export async function neighboursOf(tx: Transaction, draft: Campaign, move?: Move): Promise<Campaign[]> {
  if (!mayRepeat(draft, tx.nowMs, move)) return [];
  const startMs = startMsOf(draft, tx.nowMs, move);
  return campaignsWhere(
    tx,
    sql`WHERE tenant = ${draft.tenant} AND ends_at > ${startMs - REPEAT_WITHIN_MS} AND starts_at < ${startMs + REPEAT_WITHIN_MS}
      AND id <> ${draft.id} ORDER BY id DESC LIMIT ${MAX_NEIGHBOURS}`,
  );
}

export const neighbours = procedure(
  async (tx, ref: Subject) =>
    (await neighboursOf(tx, await findCampaign(tx, ref), ref.move)).map(({ id, name }) => ({ id, name })),
  LONG_RUNNING,
);

export const rowIds = procedure(
  async (tx, page: CampaignRef & { afterId: number }) =>
    addedIdsOf(tx, await findCampaign(tx, page), page.afterId, IDS_AT_ONCE),
  LONG_RUNNING,
);

/** For the first few of the draft's `rows`: the campaign among `others` that has the same message for that person, or 0. */
export const repeated = procedure(
  async (tx, step: Subject & { rows: number[]; others: number[] }): Promise<number[]> => {
    const draft = await findCampaign(tx, step);
    const others = await campaignsWhere(tx, sql`WHERE id ${inInts(step.others)} ORDER BY id DESC`);
    const places = await placesOf(tx, others);
    const ids = step.rows.slice(0, Math.min(ROWS_AT_ONCE, Math.ceil(PROBES_AT_ONCE / (places.blocks.length + 1))));
    const rows = new Map((await selectMessages(tx, ids)).filter(({ contact }) => contact).map((row) => [row.id, row]));
    const contacts = [...rows.values()].map(({ contact }) => contact);
    const people = await People.load(tx, contacts);
    const account = tx.session.accountOf(draft.number);
    const keyOf = async (row: Message, campaign: Campaign): Promise<string> =>
      `${people.keyOf(account, row.contact)} ${(await comparableContentOf(tx, campaign))(row)}`;

    const startMs = startMsOf(draft, tx.nowMs, step.move);
    const earlier = new Map<string, number>();
    for (const row of await rowsTo(
      tx,
      places,
      contacts.flatMap((contact) => people.namesOf(account, contact)),
    )) {
      const campaign = others.find(({ id }) => id === tx.session.streams.get(row.stream).campaign) as Campaign;
      if (goesNear(row, campaign, startMs, tx.nowMs)) earlier.set(await keyOf(row, campaign), campaign.id);
    }
    const found: number[] = [];
    for (const row of ids.map((id) => rows.get(id))) found.push((row && earlier.get(await keyOf(row, draft))) ?? 0);
    return found;
  },
  LONG_RUNNING,
);

const comparable = new WeakMap<Campaign, (row: Message) => string>();

/** Keys are sorted, and an attachment goes by its type and size, since each upload of one file gets a new id. */
async function comparableContentOf(tx: Transaction, campaign: Campaign): Promise<(row: Message) => string> {
  const known = comparable.get(campaign);
  if (known) return known;
  const files = await selectMedia(tx, JSON.stringify(campaign.content).match(/med_[\w-]+/g) ?? []);
  const json = JSON.stringify(campaign.content, (_, value) => {
    const file = files.get(value);
    return file ? `${file.contentType} ${file.size}` : withSortedKeys(value);
  });
  const fill = compileContent(JSON.parse(json), columnsOf(campaign.content));
  const contentOf = (row: Message): string => fill(valuesOf(row));
  comparable.set(campaign, contentOf);
  return contentOf;
}
