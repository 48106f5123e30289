import { formatId } from '../../../core/ids.js';
import type { Message } from '../../../core/message.js';
import { type Lane, MESSAGE_STATES, type MessageState } from '../../../core/words.js';
import type { Page } from '../../../schema/common.js';
import { selectMessages } from '../../../store/messages/rows.js';
import { blocksBetween, idBefore, idRange, idsTo, messagesWithProviderIds } from '../../../store/messages/search.js';
import { procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { aliasesAnywhere } from '../../conversations/queries/people.js';
import type { MessageView } from '../schemas.js';
import { viewsOf } from './single.js';

/** One page looks at no more rows than this. Past it, the page is short and its cursor goes on from there. */
const MAX_SCANNED = 100_000;
const MAX_SORTED = 10_000;
const MAX_READ = 1000;

export interface Filter {
  tenant?: string | undefined;
  number?: string | undefined;
  lane?: Lane | undefined;
  campaign?: number | undefined;
  state?: MessageState | undefined;
  contact?: string | undefined;
  providerId?: string | undefined;
  sinceMs?: number | undefined;
  beforeId?: number | undefined;
  limit: number;
}

/** Ids above `after` and below `before`. */
interface Span {
  after: number;
  before: number;
}

/** Ids that may match, newest first. With a `horizon`, the search stopped there and older ones are still to be seen. */
interface Found {
  ids: number[];
  horizon?: number | undefined;
}

const STREAM_FIELDS = ['tenant', 'number', 'lane', 'campaign'] as const;

/** Newest first. */
export const list = procedure(
  async (tx, filter: Filter): Promise<Page<MessageView>> => {
    const { lowest, highest } = await idRange(tx);
    const after = Math.max(lowest - 1, filter.sinceMs === undefined ? 0 : await idBefore(tx, filter.sinceMs));
    const { ids, horizon } = await find(tx, filter, {
      after,
      before: Math.min(filter.beforeId ?? Infinity, highest + 1),
    });
    const aliases = filter.contact === undefined ? undefined : await aliasesAnywhere(tx, filter.contact);
    const read = await selectMessages(tx, 'WHERE id IN :ints ORDER BY id DESC', ids.slice(0, MAX_READ));
    const matching = read.filter(
      (message) => matches(tx, message, filter) && (aliases?.includes(message.contact) ?? true),
    );
    const page = matching.slice(0, filter.limit);
    const next = matching.length > filter.limit ? page.at(-1)?.id : ids.length > MAX_READ ? ids[MAX_READ - 1] : horizon;
    return { data: await viewsOf(tx, page), next: next === undefined ? null : formatId('msg', next) };
  },
  { background: true },
);

function matches(tx: Transaction, message: Message, filter: Filter): boolean {
  const stream = tx.session.streams.get(message.stream);
  return (
    STREAM_FIELDS.every((field) => filter[field] === undefined || filter[field] === stream[field]) &&
    (filter.state === undefined || filter.state === message.state) &&
    (filter.providerId === undefined ||
      message.history.attempts.some(({ providerId }) => providerId === filter.providerId)) &&
    message.createdAtMs >= (filter.sinceMs ?? 0)
  );
}

async function find(tx: Transaction, filter: Filter, span: Span): Promise<Found> {
  const within = (ids: number[]): Found => ({ ids: ids.filter((id) => id > span.after && id < span.before) });
  if (filter.providerId !== undefined)
    return within((await messagesWithProviderIds(tx, [filter.providerId])).map(({ id }) => id));
  if (filter.contact !== undefined) {
    return within(await idsTo(tx, await aliasesAnywhere(tx, filter.contact), blocksBetween(span.after, span.before)));
  }
  if (filter.state !== undefined || STREAM_FIELDS.some((field) => filter[field] !== undefined))
    return findInStreams(tx, filter, span);
  const sql = 'SELECT id FROM messages WHERE id > ? AND id < ? ORDER BY id DESC LIMIT ?';
  return { ids: (await tx.db.tuples<[number]>(sql, span.after, span.before, filter.limit + 1)).flat() };
}

/** The counts say which streams hold what, and how recently, so only those that can reach this page are read. */
async function findInStreams(tx: Transaction, filter: Filter, span: Span): Promise<Found> {
  const fields = STREAM_FIELDS.filter((field) => filter[field] !== undefined);
  const tables =
    filter.tenant === undefined && filter.campaign === undefined
      ? 'counts CROSS JOIN streams'
      : 'streams CROSS JOIN counts';
  const sql = `SELECT state, stream, CAST(SUM(n) AS BIGINT), MAX(top_id) AS top FROM ${tables}
    WHERE state IN :texts AND stream = streams.id AND n > 0 ${fields.map((field) => `AND ${field} = ?`).join(' ')}
    GROUP BY state, stream ORDER BY top DESC`;
  const values = fields.map((field) => filter[field] as string | number);
  const groups = await tx.db.tuples<[MessageState, number, number, number]>(
    sql,
    filter.state ? [filter.state] : MESSAGE_STATES,
    ...values,
  );

  const wanted = filter.limit + 1;
  let ids: number[] = [];
  let horizon: number | undefined;
  for (const [state, stream, count, topId] of groups) {
    const after = Math.max(span.after, ids[wanted - 1] ?? 0, (horizon ?? 1) - 1);
    if (topId <= after) break;
    const found = await findInGroup(
      tx,
      state,
      stream,
      count,
      { after, before: Math.min(span.before, topId + 1) },
      wanted,
    );
    horizon = found.horizon ?? horizon;
    ids = [...ids, ...found.ids]
      .filter((id) => id >= (horizon ?? 0))
      .sort((a, b) => b - a)
      .slice(0, wanted);
  }
  return { ids, horizon };
}

async function findInGroup(
  tx: Transaction,
  state: MessageState,
  stream: number,
  count: number,
  span: Span,
  limit: number,
): Promise<Found> {
  const newest = async (clause: string, after: number): Promise<number[]> => {
    const sql = `SELECT id FROM messages ${clause} AND id > ? AND id < ? ORDER BY id DESC LIMIT ?`;
    return (await tx.db.tuples<[number]>(sql, state, stream, after, span.before, limit)).flat();
  };
  const indexed = 'INDEXED BY messages_by_state WHERE state = ? AND stream = ?';
  if (state !== 'queued') return { ids: await newest(`${indexed} AND due_at = 0`, span.after) };
  if (count <= MAX_SORTED) return { ids: await newest(indexed, span.after) };
  // The index has a queue in order of due time, so a long one is read off the table. The no-op sums keep the index out.
  const after = Math.max(span.after, span.before - MAX_SCANNED);
  const ids = await newest(`WHERE state || '' = ? AND stream + 0 = ?`, after);
  return { ids, horizon: ids.length < limit && after > span.after ? after + 1 : undefined };
}
