import type { Message } from '../../core/message.js';
import type { MessageState } from '../../core/words.js';
import type { Database, RowWrite } from '../database.js';
import { indexedBy, inInts, inTexts, listOfTexts, type Sql, sql } from '../sql.js';
import type { Transaction } from '../transaction.js';
import { lookupKey, providerKey } from './results.js';

// Ways to find the ids of messages. Each does a bounded amount of work.
//
// An index on a random key, such as a phone number, would dirty one page for every message. Ours lead with the
// message's block of ids instead, so that writes stay on a few pages, and a search probes each block.

const IDS_PER_BLOCK = 4096;
export const BLOCK = sql`(id >> 12)`;
export const blockOf = (id: number): number => Math.floor(id / IDS_PER_BLOCK);

export const ANY_ID = Number.MAX_SAFE_INTEGER;

/** Ids above `after` and below `before`. */
export interface IdRange {
  after: number;
  before: number;
}

/** Newest first. With a `horizon`, the search stopped at that id, and older ones are still to be seen. */
export interface Found {
  ids: number[];
  horizon?: number | undefined;
}

const ADD_BLOCK: RowWrite = {
  kind: 'insert',
  table: 'blocks',
  columns: { block: 'int', created_at: 'int' },
  onConflict: 'DO NOTHING',
};

const idsOf = async (db: Database, query: Sql): Promise<number[]> => (await db.tuples<[number]>(query)).flat();

/** Ids have gaps, so the `blocks` table lists the blocks that are in use, each with when it was begun. */
export function noteBlocks({ db, nowMs }: Transaction, messages: Message[]): Promise<void> {
  const blocks = new Set(messages.map(({ id }) => blockOf(id)));
  return db.write(
    ADD_BLOCK,
    [...blocks].map((block) => [block, nowMs]),
  );
}

/** Those that hold ids of the range, newest first. */
export function blocksIn(db: Database, { after, before }: IdRange, limit: number): Promise<number[]> {
  return idsOf(
    db,
    sql`SELECT block FROM blocks WHERE block >= ${blockOf(after)} AND block <= ${blockOf(before - 1)}
      ORDER BY block DESC LIMIT ${limit}`,
  );
}

/** Oldest first. */
export function blocksFrom(db: Database, first: number, limit: number): Promise<number[]> {
  return idsOf(db, sql`SELECT block FROM blocks WHERE block >= ${first} ORDER BY block LIMIT ${limit}`);
}

/** Forgets the blocks up to this id that retention has emptied, except the one that may still be filling. */
export async function dropEmptyBlocks(db: Database, { after, before }: IdRange): Promise<void> {
  await db.run(sql`DELETE FROM blocks WHERE block >= ${blockOf(after)} AND block <= ${blockOf(before)}
    AND block < (SELECT MAX(block) FROM blocks)
    AND NOT EXISTS (SELECT 1 FROM messages WHERE id >= block << 12 AND id < (block + 1) << 12)`);
}

/** A range that holds every message that was created in the period, give or take the nodes' clocks. */
export async function idsCreated(db: Database, sinceMs = 0, untilMs = ANY_ID): Promise<IdRange> {
  const [[first, last] = []] = await db.tuples<[number | null, number | null]>(sql`SELECT
    (SELECT MAX(block) FROM blocks WHERE created_at < ${sinceMs}), (SELECT MAX(block) FROM blocks WHERE created_at <= ${untilMs})`);
  return { after: Math.max(0, (first ?? 0) * IDS_PER_BLOCK - 1), before: ((last ?? 0) + 1) * IDS_PER_BLOCK };
}

/** The recent blocks are searched first, and in small steps, since that is where most searches end. */
const BLOCKS_PER_STEP = [2, 16, 128, 512];

/** The messages to any of these aliases. Call again with `before` at the horizon until there is none. */
export async function idsTo(db: Database, aliases: string[], range: IdRange, limit: number): Promise<Found> {
  const ids: number[] = [];
  let { before } = range;
  for (const step of BLOCKS_PER_STEP) {
    const blocks = await blocksIn(db, { after: range.after, before }, step);
    const inBlocks = sql`SELECT id FROM messages ${indexedBy('messages_by_contact')}
      WHERE ${BLOCK} ${inInts(blocks)} AND contact ${inTexts(aliases)}`;
    const found = (await idsOf(db, inBlocks)).filter((id) => id > range.after && id < before);
    for (const id of found.sort((a, b) => b - a).slice(0, limit - ids.length)) ids.push(id);
    if (ids.length === limit) return { ids, horizon: ids.at(-1) };
    if (blocks.length < step) return { ids };
    before = (blocks.at(-1) as number) * IDS_PER_BLOCK;
  }
  return { ids, horizon: before };
}

/** Searches the newest blocks of the range. It may find a few others too, whose provider ids hash alike. */
export async function idsWithProviderIds(
  db: Database,
  providerIds: string[],
  range: IdRange,
  maxBlocks: number,
): Promise<Found> {
  const blocks = await blocksIn(db, range, maxBlocks);
  const ids = await idsOf(
    db,
    sql`SELECT id FROM results ${indexedBy('results_by_provider')}
      WHERE ${BLOCK} ${inInts(blocks)} AND provider_key IS NOT NULL AND provider_key ${inInts(providerIds.map(providerKey))}`,
  );
  return {
    ids: ids.filter((id) => id > range.after && id < range.before).sort((a, b) => b - a),
    horizon: blocks.length < maxBlocks ? undefined : (blocks.at(-1) as number) * IDS_PER_BLOCK,
  };
}

/** In order of id. For a campaign, that is the order of its files. */
export async function idsOfStreams(db: Database, streams: number[], afterId: number, limit: number): Promise<number[]> {
  const next = (stream: number): Sql => sql`SELECT id FROM messages ${indexedBy('messages_by_stream')}
    WHERE stream = ${stream} AND id > ${afterId} ORDER BY stream, id LIMIT ${limit}`;
  return firstOf(await Promise.all(streams.map((stream) => idsOf(db, next(stream)))), limit);
}

/** Those that are `failed`, `skipped` or `unknown`, in order of id. */
export async function idsEndedAs(
  db: Database,
  groups: { state: MessageState; stream: number }[],
  afterId: number,
  limit: number,
) {
  const next = (key: string): Sql => sql`SELECT id FROM results ${indexedBy('results_by_key')}
    WHERE lookup_key = ${key} AND id > ${afterId} ORDER BY lookup_key, id LIMIT ${limit}`;
  const keys = new Set(groups.map(({ state, stream }) => lookupKey(state, stream)));
  return firstOf(await Promise.all([...keys].map((key) => idsOf(db, next(key)))), limit);
}

function firstOf(lists: number[][], limit: number): number[] {
  return lists
    .flat()
    .sort((a, b) => a - b)
    .slice(0, limit);
}

/** Those of a stream that were put off for this reason, and are not due yet. In order of id. */
export function idsPutOff(
  { db, nowMs }: Transaction,
  stream: number,
  reason: string,
  afterId: number,
  limit: number,
): Promise<number[]> {
  return idsOf(
    db,
    sql`SELECT id FROM results ${indexedBy('results_by_key')}
      WHERE lookup_key = ${lookupKey(reason, stream)} AND id > ${afterId} AND due_at > ${nowMs}
      ORDER BY lookup_key, id LIMIT ${limit}`,
  );
}

/** For each of these conversation locks that is written down: its holder, or else the first message that waits for it. */
export async function firstInConversations(db: Database, locks: string[]): Promise<Map<string, number>> {
  const first = sql`SELECT id FROM results ${indexedBy('results_by_lock')}
    WHERE conversation_lock = list.value ORDER BY place, id LIMIT 1`;
  const firsts = sql`WITH firsts AS MATERIALIZED (SELECT value, (${first}) AS id FROM ${listOfTexts(locks)})
    SELECT value, id FROM firsts WHERE id IS NOT NULL`;
  return new Map(await db.tuples<[string, number]>(firsts));
}

/** Whether any conversation lock is written down. Most of the time, none is. */
export async function hasWrittenLocks(db: Database): Promise<boolean> {
  const any = sql`SELECT id FROM results ${indexedBy('results_by_lock')} WHERE conversation_lock IS NOT NULL LIMIT 1`;
  return (await db.tuples(any)).length > 0;
}
