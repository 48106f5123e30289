import type { Campaign } from '../../../core/campaign.js';
import { SENT_STATES } from '../../../core/campaign-audience.js';
import { sum } from '../../../core/collections.js';
import type { Message } from '../../../core/message.js';
import { MESSAGE_STATES, type MessageState } from '../../../core/words.js';
import { asList, parseJson } from '../../../schema/json.js';
import { ANY_ID, BLOCK, blocksIn, idsOfStreams } from '../../../store/messages/search.js';
import { selectMessages } from '../../../store/messages/select.js';
import { indexedBy, inInts, inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { streamsOfCampaigns } from './records.js';

// A campaign's rows are messages. Their ids are in the order of its files.

export interface RowCount {
  campaign: number;
  stream: number;
  timeZone: string;
  state: MessageState;
  reason: string;
  n: number;
  topId: number;
}

export function countsOf(
  tx: Transaction,
  campaigns: number[],
  states: readonly MessageState[] = MESSAGE_STATES,
): Promise<RowCount[]> {
  return tx.db.all<RowCount>(sql`SELECT campaign, stream, time_zone AS "timeZone", state, reason, n, top_id AS "topId"
    FROM streams CROSS JOIN counts
    WHERE campaign ${inInts(campaigns)} AND state ${inTexts(states)} AND stream = streams.id AND n > 0`);
}

export function topIdOf(counts: RowCount[]): number {
  return counts.reduce((top, { topId }) => Math.max(top, topId), 0);
}

export async function rowCountOf(tx: Transaction, { id }: Campaign, which: 'all' | 'sent'): Promise<number> {
  return sum(await countsOf(tx, [id], which === 'sent' ? SENT_STATES : MESSAGE_STATES), ({ n }) => n);
}

export interface IdPage {
  ids: number[];
  /** The `afterId` of the next page, unless this is the last. */
  next: number | undefined;
}

export function pageOf(ids: number[], limit: number): IdPage {
  return { ids, next: ids[limit - 1] };
}

/** The rows of an unfinished upload lie beyond this id, and do not count yet. */
export function lastAddedIdOf({ importing }: Campaign): number {
  return importing?.afterId ?? ANY_ID;
}

/** A page of at most `most` rows. With many streams it is shorter, since each stream is read. */
export async function idsOf(tx: Transaction, campaign: Campaign, afterId: number, most: number): Promise<IdPage> {
  const streams = (await streamsOfCampaigns(tx, [campaign.id])).map(({ id }) => id);
  const limit = Math.ceil(most / Math.max(1, streams.length / 10));
  return pageOf(await idsOfStreams(tx.db, streams, afterId, limit), limit);
}

export async function addedIdsOf(tx: Transaction, campaign: Campaign, afterId: number, most: number): Promise<IdPage> {
  const page = await idsOf(tx, campaign, afterId, most);
  const ids = page.ids.filter((id) => id <= lastAddedIdOf(campaign));
  return ids.length === page.ids.length ? page : { ids, next: undefined };
}

export async function addedRowsOf(tx: Transaction, campaign: Campaign, afterId: number, most: number) {
  const { ids, next } = await addedIdsOf(tx, campaign, afterId, most);
  return { rows: await selectMessages(tx, ids), next };
}

/** A list of one id, or of none. */
export async function firstIdAfter(tx: Transaction, campaign: Campaign, afterId: number): Promise<number[]> {
  const first = sql`SELECT id FROM messages ${indexedBy('messages_by_stream')}
    WHERE stream = streams.id AND id > ${afterId} ORDER BY stream, id LIMIT 1`;
  const ids = await tx.db.tuples<[number | null]>(
    sql`SELECT MIN((${first})) FROM streams WHERE campaign = ${campaign.id}`,
  );
  return ids.flat().filter((id): id is number => id !== null && id <= lastAddedIdOf(campaign));
}

/** Where rows are, as far as the index by contact goes: a search costs one probe for each block and contact. */
export interface RowPlaces {
  streams: number[];
  blocks: number[];
}

/** Four million rows. */
const MAX_BLOCKS = 1000;
const MAX_FOUND = 400;

/** A campaign that has started gets no more rows. */
const knownPlaces = new WeakMap<Campaign, RowPlaces>();

/** For campaigns that have started. Those that come first are searched if not all can be. */
export async function placesOf(tx: Transaction, campaigns: Campaign[]): Promise<RowPlaces> {
  const all: RowPlaces[] = [];
  for (const campaign of campaigns) {
    if (!knownPlaces.has(campaign)) {
      const counts = await countsOf(tx, [campaign.id]);
      const before = topIdOf(counts) + 1;
      const blocks = await blocksIn(tx.db, { after: campaign.rowsAfterId, before }, MAX_BLOCKS);
      knownPlaces.set(campaign, { streams: [...new Set(counts.map(({ stream }) => stream))], blocks });
    }
    all.push(knownPlaces.get(campaign) as RowPlaces);
  }
  const blocks = [...new Set(all.flatMap((each) => each.blocks))].slice(0, MAX_BLOCKS);
  return { streams: all.flatMap(({ streams }) => streams), blocks };
}

export async function rowsTo(tx: Transaction, { streams, blocks }: RowPlaces, contacts: string[]): Promise<Message[]> {
  if (blocks.length === 0) return [];
  const found = sql`SELECT id FROM messages ${indexedBy('messages_by_contact')}
    WHERE ${BLOCK} ${inInts(blocks)} AND contact ${inTexts(contacts)} AND stream ${inInts(streams)} LIMIT ${MAX_FOUND}`;
  return selectMessages(tx, (await tx.db.tuples<[number]>(found)).flat());
}

/** In the order of `storedColumnsOf`. An erased or damaged row has none. */
export function valuesOf({ content }: Message): string[] {
  return asList(parseJson(content)) as string[];
}
