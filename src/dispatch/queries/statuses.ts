import { flatMap } from '../../core/collections.js';
import { type CallbackData, parseCallbackData } from '../../core/ids.js';
import type { Message } from '../../core/message.js';
import { isReceipt } from '../../core/outcome.js';
import type { StatusUpdate } from '../../core/provider-update.js';
import { HOUR_MS } from '../../core/time.js';
import { People } from '../../features/conversations/queries/people.js';
import type { RowWrite } from '../../store/database.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { providerKey } from '../../store/messages/results.js';
import { ANY_ID, idsWithProviderIds } from '../../store/messages/search.js';
import { inInts, type Sql, sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';
import { type AttemptResult, applyResults, RecentSightings } from './results.js';

/** A search by provider id probes an index once for each id and block. This many probes take a few milliseconds. */
const MAX_PROBES = 8000;
/** A status that has waited this long for its last look gets none: there are more than the store can search for. */
const GIVE_UP_MS = HOUR_MS;

const SET_ASIDE: RowWrite = {
  kind: 'insert',
  table: 'early_statuses',
  columns: { provider_key: 'int', at: 'int', body: 'text' },
};

export interface ReceivedStatus {
  number: string;
  update: StatusUpdate;
}

/** Applies statuses to the attempts that they belong to. Returns the message of each that has one. */
export async function applyStatuses(
  tx: Transaction,
  statuses: ReceivedStatus[],
): Promise<Map<ReceivedStatus, Message>> {
  const unmarked = statuses.filter(({ update }) => update.callbackData === undefined);
  const found = await applyToKnown(tx, statuses, await search(tx, unmarked, MAX_PROBES));
  // One without our callback data may have overtaken the HTTP reply that will tell us its id, or be for an old message.
  await tx.db.write(
    SET_ASIDE,
    unmarked
      .filter((status) => !found.has(status))
      .map((status) => [providerKey(status.update.providerId), tx.nowMs, JSON.stringify(status)]),
  );
  return found;
}

/** The newest messages that the statuses' provider ids may belong to. */
async function search({ db }: Transaction, statuses: ReceivedStatus[], probes: number): Promise<number[]> {
  if (statuses.length === 0) return [];
  const providerIds = statuses.map(({ update }) => update.providerId);
  const blocks = Math.ceil(Math.min(ANY_ID, probes / providerIds.length));
  return (await idsWithProviderIds(db, providerIds, { after: 0, before: ANY_ID }, blocks)).ids;
}

/** Those without callback data are matched against `searched`. */
async function applyToKnown(
  tx: Transaction,
  statuses: ReceivedStatus[],
  searched: number[],
): Promise<Map<ReceivedStatus, Message>> {
  const found = new Map<ReceivedStatus, Message>();
  if (statuses.length === 0) return found;
  const marks = statuses.map(
    ({ update }) => update.callbackData && parseCallbackData(tx.session.installation, update.callbackData),
  );
  const isFirst = (mark: (typeof marks)[number]): boolean => !!mark && !tx.session.memory(RecentSightings).has(mark.id);
  const [messages] = await Promise.all([
    MessageSet.byIds(tx, [...searched, ...flatMap(marks, (mark) => (mark ? [mark.id] : []))]),
    // A message's first status links its recipient's names. Read now, they take no round trip of their own.
    tx.db.shared &&
      People.load(
        tx,
        statuses.flatMap(({ update }, index) => (isFirst(marks[index]) ? update.aliases : [])),
      ),
  ]);
  const byProviderId = new Map<string | undefined, CallbackData>();
  for (const id of searched) {
    for (const { providerId, number } of messages.get(id)?.history.attempts ?? [])
      byProviderId.set(providerId, { id, attempt: number });
  }

  const results: AttemptResult[] = [];
  for (const [index, status] of statuses.entries()) {
    const { result, providerId, aliases, pricing, callbackData } = status.update;
    const target = callbackData === undefined ? byProviderId.get(providerId) : marks[index];
    const message = target && messages.get(target.id);
    // The signature vouches for the status's number, and so for that number's messages only.
    if (!target || !message || messages.streamOf(message).number !== status.number || isForLostAttempt(target, message))
      continue;
    const { id, attempt } = target;
    // It has overtaken the answer to the send, which would have said this first.
    if (message.state === 'sending' && isReceipt(result))
      results.push({ id, attempt, result: { kind: 'accepted', providerId }, providerId });
    results.push({ id, attempt, result, providerId, aliases, pricing });
    found.set(status, message);
  }
  await applyResults(tx, messages, results, 'webhook');
  return found;
}

/** A store that was restored from a backup may have begun another attempt under the same number. */
function isForLostAttempt({ attempt, startedAtMs }: CallbackData, { history }: Message): boolean {
  return history.attempts.some(
    (each) => each.number === attempt && each.startedAtMs !== (startedAtMs ?? each.startedAtMs),
  );
}

export async function hasEarlyStatuses(tx: Transaction): Promise<boolean> {
  return (await tx.db.tuples(sql`SELECT 1 FROM early_statuses LIMIT 1`)).length > 0;
}

/** For messages that have just been given these provider ids. */
export async function applyEarlyStatuses(tx: Transaction, providerIds: string[], ids: number[]): Promise<void> {
  await applyToKnown(tx, await takeSetAside(tx, inInts(providerIds.map(providerKey))), ids);
}

/**
 * By now a status most likely belongs to another sender on the same number. It gets one last look, at the whole store,
 * which also settles a race between nodes. Says whether there may be more.
 */
export async function dropStaleStatuses(tx: Transaction): Promise<boolean> {
  const older = (ageMs: number, limit: number): Sql =>
    sql`IN (SELECT provider_key FROM early_statuses WHERE at < ${tx.nowMs - ageMs} ORDER BY at LIMIT ${limit})`;
  const stale = await takeSetAside(tx, older(2 * tx.settings.sendTimeoutMs, 2));
  if (stale.length === 0) return false;
  await applyToKnown(tx, stale, await search(tx, stale, Infinity));
  const [[waiting] = [0]] = await tx.db.tuples<[number]>(
    sql`SELECT COUNT(*) FROM (SELECT 1 FROM early_statuses LIMIT 10000) AS some_of`,
  );
  if (waiting === 10_000) await takeSetAside(tx, older(GIVE_UP_MS, 500));
  return true;
}

async function takeSetAside(tx: Transaction, keys: Sql): Promise<ReceivedStatus[]> {
  const rows = await tx.db.tuples<[string]>(sql`DELETE FROM early_statuses WHERE provider_key ${keys} RETURNING body`);
  return rows.map(([body]) => JSON.parse(body));
}
