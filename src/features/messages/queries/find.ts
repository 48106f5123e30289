import type { Message } from '../../../core/message.js';
import { type Lane, MESSAGE_STATES, type MessageState } from '../../../core/words.js';
import { selectFlights } from '../../../store/messages/flights.js';
import { newestQueued } from '../../../store/messages/queue.js';
import { isLookedUp, lookupKey } from '../../../store/messages/results.js';
import {
  ANY_ID,
  type Found,
  type IdRange,
  idsCreated,
  idsTo,
  idsWithProviderIds,
} from '../../../store/messages/search.js';
import { indexedBy, inTexts, join, NOTHING, raw, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { aliasesAnywhere } from '../../conversations/queries/people.js';

/** One step looks at no more rows than this, which takes a few milliseconds. */
const MAX_SCANNED = 5000;
const MAX_BLOCKS = 2000;
const MAX_STREAMS = 50;

export interface Filter {
  tenant?: string | undefined;
  number?: string | undefined;
  lane?: Lane | undefined;
  campaign?: number | undefined;
  state?: MessageState | undefined;
  reason?: string | undefined;
  contact?: string | undefined;
  providerId?: string | undefined;
  sinceMs?: number | undefined;
  untilMs?: number | undefined;
  /** The lowest id to look at. */
  fromId?: number | undefined;
}

const STREAM_FIELDS = ['tenant', 'number', 'lane', 'campaign'] as const;

/** One step of a search, newest first. */
export class Search {
  private constructor(
    private readonly tx: Transaction,
    private readonly filter: Filter,
    private readonly aliases: string[] | undefined,
  ) {}

  static async of(tx: Transaction, filter: Filter): Promise<Search> {
    return new Search(tx, filter, filter.contact === undefined ? undefined : await aliasesAnywhere(tx, filter.contact));
  }

  /** Up to `limit` ids that may match. `states` narrows a filter that names none. */
  async candidates(beforeId: number | undefined, limit: number, states?: readonly MessageState[]): Promise<Found> {
    const { filter, aliases, tx } = this;
    const isTimed = filter.sinceMs !== undefined || filter.untilMs !== undefined;
    const created = isTimed ? await idsCreated(tx.db, filter.sinceMs, filter.untilMs) : { after: 0, before: ANY_ID };
    const range = {
      after: Math.max(created.after, (filter.fromId ?? 0) - 1),
      before: Math.min(created.before, beforeId ?? ANY_ID),
    };
    if (filter.providerId !== undefined) return idsWithProviderIds(tx.db, [filter.providerId], range, MAX_BLOCKS);
    if (aliases) return idsTo(tx.db, aliases, range, limit);
    const wanted = filter.state ? [filter.state] : states;
    if (wanted || filter.reason !== undefined || STREAM_FIELDS.some((field) => filter[field] !== undefined))
      return this.inStreams(range, limit, wanted);
    return newest(tx, sql`messages WHERE 1 = 1`, range, limit);
  }

  matches(message: Message): boolean {
    const { filter, aliases } = this;
    const stream = this.tx.session.streams.get(message.stream);
    return (
      STREAM_FIELDS.every((field) => filter[field] === undefined || filter[field] === stream[field]) &&
      (filter.state ?? message.state) === message.state &&
      (filter.reason ?? message.reason) === message.reason &&
      (aliases?.includes(message.contact) ?? true) &&
      (filter.providerId === undefined ||
        message.history.attempts.some(({ providerId }) => providerId === filter.providerId)) &&
      message.createdAtMs >= (filter.sinceMs ?? 0) &&
      message.createdAtMs < (filter.untilMs ?? Infinity)
    );
  }

  /** The counts say which streams hold what, and how recently, so only those that can reach this step are read. */
  private async inStreams(range: IdRange, limit: number, states: readonly MessageState[] | undefined): Promise<Found> {
    let ids: number[] = [];
    let horizon: number | undefined;
    let searched = 0;
    const groups = await this.groups(states);
    // One read finds those of every stream.
    const sending = groups.some(({ state }) => state === 'sending') ? await selectFlights(this.tx.db) : [];
    for (const group of groups) {
      const after = Math.max(range.after, (horizon ?? 1) - 1);
      if (group.topId <= after) break;
      if (++searched > MAX_STREAMS && group.topId + 1 < range.before) {
        horizon = group.topId + 1;
        break;
      }
      const before = Math.min(range.before, group.topId + 1);
      const found: Found =
        group.state === 'sending'
          ? { ids: sending.flatMap(({ ids }) => ids).filter((id) => id > after && id < before) }
          : await inGroup(this.tx, group, { after, before }, limit);
      ids = [...new Set([...ids, ...found.ids])].sort((a, b) => b - a).slice(0, limit);
      horizon = Math.max(horizon ?? 0, found.horizon ?? 0, ids[limit - 1] ?? 0) || undefined;
    }
    return { ids: ids.filter((id) => id >= (horizon ?? 0)), horizon };
  }

  private groups(states: readonly MessageState[] | undefined): Promise<Group[]> {
    const { filter } = this;
    const named = [...STREAM_FIELDS, 'reason' as const].filter((field) => filter[field] !== undefined);
    const conditions = named.map((field) => sql`AND ${raw(field)} = ${filter[field] as string | number}`);
    // The first table leads the join.
    const tables =
      (filter.tenant ?? filter.campaign) === undefined
        ? sql`counts CROSS JOIN streams`
        : sql`streams CROSS JOIN counts`;
    const byState = states || filter.reason !== undefined ? sql`state,` : NOTHING;
    return this.tx.db.all<Group>(sql`SELECT ${byState} stream, CAST(SUM(n) AS BIGINT) AS n, MAX(top_id) AS "topId" FROM ${tables}
      WHERE state ${inTexts(states ?? MESSAGE_STATES)} AND stream = streams.id AND n > 0 ${join(conditions, ' ')}
      GROUP BY ${byState} stream ORDER BY "topId" DESC`);
  }
}

/** The messages of one stream, in one state or in any. */
interface Group {
  state?: MessageState;
  stream: number;
  n: number;
  topId: number;
}

async function inGroup(tx: Transaction, { state, stream, n }: Group, range: IdRange, limit: number): Promise<Found> {
  const ofStream = sql`messages ${indexedBy('messages_by_stream')} WHERE stream = ${stream}`;
  if (state === undefined) return newest(tx, ofStream, range, limit);
  if (isLookedUp(state))
    return newest(
      tx,
      sql`results ${indexedBy('results_by_key')} WHERE lookup_key = ${lookupKey(state, stream)}`,
      range,
      limit,
    );
  if (state === 'queued' && n <= MAX_SCANNED) return { ids: await newestQueued(tx.db, stream, range, limit) };

  // The common states have no index. A message with no result is queued, or has only just left the queue.
  const [[lastId] = []] = await tx.db.tuples<[number]>(sql`SELECT id FROM ${ofStream}
    AND id > ${range.after} AND id < ${range.before} ORDER BY id DESC LIMIT 1 OFFSET ${MAX_SCANNED}`);
  const inState = sql`${ofStream} AND COALESCE((SELECT state FROM results WHERE results.id = messages.id), 'queued') = ${state}`;
  const found = await newest(tx, inState, { ...range, after: lastId ?? range.after }, limit);
  return { ids: found.ids, horizon: found.horizon ?? (lastId && lastId + 1) };
}

async function newest({ db }: Transaction, rows: Sql, { after, before }: IdRange, limit: number): Promise<Found> {
  const query = sql`SELECT id FROM ${rows} AND id > ${after} AND id < ${before} ORDER BY id DESC LIMIT ${limit}`;
  const ids = (await db.tuples<[number]>(query)).flat();
  return { ids, horizon: ids[limit - 1] };
}
