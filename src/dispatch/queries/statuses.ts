import { parseCallbackData } from '../../core/ids.js';
import type { Message } from '../../core/message.js';
import type { News } from '../../core/news.js';
import type { RowWrite } from '../../store/database.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { providerKey } from '../../store/messages/rows.js';
import { messagesWithProviderIds } from '../../store/messages/search.js';
import type { Transaction } from '../../store/transaction.js';
import { applyResults, type Result } from './results.js';

const SET_ASIDE: RowWrite = {
  kind: 'insert',
  table: 'early_statuses',
  columns: { provider_key: 'int', at: 'int', body: 'text' },
};

export interface Status {
  number: string;
  news: Extract<News, { kind: 'status' }>;
}

/** Applies statuses to the attempts that they belong to. Returns the message of each that has one. */
export async function applyStatuses(tx: Transaction, statuses: Status[]): Promise<Map<Status, Message>> {
  const found = await applyToKnown(tx, statuses);
  // One without our callback data may have overtaken the HTTP reply that will tell us its id.
  const early = statuses.filter((status) => !found.has(status) && status.news.callbackData === undefined);
  await tx.db.write(
    SET_ASIDE,
    early.map((status) => [providerKey(status.news.providerId), tx.nowMs, JSON.stringify(status)]),
  );
  return found;
}

async function applyToKnown(tx: Transaction, statuses: Status[]): Promise<Map<Status, Message>> {
  const found = new Map<Status, Message>();
  if (statuses.length === 0) return found;
  const unmarked = statuses.filter(({ news }) => news.callbackData === undefined).map(({ news }) => news.providerId);
  const byProviderId = new Map<string | undefined, { id: number; attempt: number }>();
  for (const { id, history } of await messagesWithProviderIds(tx, unmarked)) {
    for (const { providerId, number } of history.attempts) byProviderId.set(providerId, { id, attempt: number });
  }
  const targets = statuses.map(({ news: { callbackData, providerId } }) =>
    callbackData === undefined
      ? byProviderId.get(providerId)
      : parseCallbackData(tx.session.installation, callbackData),
  );

  const messages = await MessageSet.byIds(
    tx,
    targets.flatMap((target) => target?.id ?? []),
  );
  const results: Result[] = [];
  for (const [index, status] of statuses.entries()) {
    const target = targets[index];
    const message = target && messages.get(target.id);
    // The signature vouches for the status's number, and so for that number's messages only.
    if (!target || !message || messages.streamOf(message).number !== status.number) continue;
    const { result, providerId, aliases } = status.news;
    results.push({ id: target.id, attempt: target.attempt, result, providerId, aliases });
    found.set(status, message);
  }
  await applyResults(tx, messages, results, 'webhook');
  return found;
}

export async function hasEarlyStatuses(tx: Transaction): Promise<boolean> {
  return (await tx.db.tuples('SELECT 1 FROM early_statuses LIMIT 1')).length > 0;
}

export async function applyEarlyStatuses(tx: Transaction, providerIds: string[]): Promise<void> {
  await takeSetAside(tx, 'provider_key IN :ints', providerIds.map(providerKey));
}

/** By now these belong to another sender on the same number. They get one last look, which settles a race between nodes. */
export async function dropStaleStatuses(tx: Transaction): Promise<number> {
  const stale = 'provider_key IN (SELECT provider_key FROM early_statuses WHERE at < ? LIMIT 5)';
  return takeSetAside(tx, stale, tx.nowMs - 2 * tx.settings.sendTimeoutMs);
}

async function takeSetAside(tx: Transaction, condition: string, param: number | number[]): Promise<number> {
  const rows = await tx.db.tuples<[string]>(`DELETE FROM early_statuses WHERE ${condition} RETURNING body`, param);
  await applyToKnown(
    tx,
    rows.map(([body]) => JSON.parse(body)),
  );
  return rows.length;
}
