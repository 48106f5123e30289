import { erase } from '../../../core/erasure.js';
import { numbersOfAccount, numbersOfTenant } from '../../../core/lookups.js';
import type { NumberSettings } from '../../../core/settings.js';
import type { Status } from '../../../dispatch/queries/statuses.js';
import type { RowWrite } from '../../../store/database.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { ANY_ID, idsTo } from '../../../store/messages/search.js';
import { procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { digest } from '../../consent/queries/opt-outs.js';
import type { Destination } from '../../events/queries/outbox.js';

// Each about 5 ms of work.
const MESSAGES_SCRUBBED = 100;
const POSTS_SEARCHED = 2000;

const KEEP_OPT_OUT: RowWrite = {
  kind: 'insert',
  table: 'opt_outs',
  columns: { number: 'text', hash: 'text', source: 'text', active: 'int', at: 'int' },
  onConflict: '(number, hash, source) DO UPDATE SET active = 1',
};

const background = { background: true };

interface Person {
  aliases: string[];
  /** If set, only this tenant's data goes. */
  tenant: string | undefined;
}

/** Follows the aliases from account to account: all of them, or those that the tenant sends from. */
export const aliases = procedure(async (tx, { contact, tenant }: { contact: string; tenant: string | undefined }) => {
  const used = tenant === undefined ? undefined : accountsOf(numbersOfTenant(tx.settings.numbers, tenant));
  const sql = `SELECT other.alias, other.account FROM aliases AS asked CROSS JOIN aliases AS other
    WHERE asked.alias = ? AND other.person = asked.person AND other.account = asked.account`;
  const found = new Set([contact]);
  for (const name of found) {
    for (const [alias, account] of await tx.db.tuples<[string, string]>(sql, name))
      if (used?.has(account) ?? true) found.add(alias);
  }
  return [...found];
}, background);

/** Newest first, so that a message which leaves its conversation does not let the next one go. */
export const messages = procedure(
  async (
    tx,
    { aliases, tenant, upToId }: Person & { upToId: number },
  ): Promise<{ scrubbed: number; upToId?: number }> => {
    const { ids, horizon } = await idsTo(
      tx.db,
      aliases,
      { after: 0, before: Math.min(upToId + 1, ANY_ID) },
      MESSAGES_SCRUBBED,
    );
    const set = await MessageSet.byIds(tx, ids);
    const own = set.all().filter((message) => tenant === undefined || set.streamOf(message).tenant === tenant);
    for (const message of own) set.put(erase(message, tx.nowMs));
    await set.save();
    return { scrubbed: own.length, upToId: horizon && horizon - 1 };
  },
  background,
);

/** Drops pending events and forwards. Returns the id to go on from, if there may be more. */
export const posts = procedure(async (tx, { aliases, tenant, afterId }: Person & { afterId: number }) => {
  const page = `SELECT MAX(id), COUNT(*) FROM (SELECT id FROM outbox WHERE id > ? ORDER BY id LIMIT ${POSTS_SEARCHED}) AS page`;
  const [lastId, count] = (await tx.db.tuples<[number, number]>(page, afterId))[0] as [number, number];
  if (count === 0) return undefined;
  const sql = 'SELECT id, destination, body FROM outbox WHERE id > ? AND id <= ? AND contact IN :texts';
  const found = await tx.db.tuples<[number, string, string]>(sql, afterId, lastId, aliases);
  const numbers = tenant === undefined ? [] : unsharedNumbers(tx, tenant);
  const own = found.filter(([, to, body]) => {
    const [kind, name]: Destination = JSON.parse(to);
    if (tenant === undefined) return true;
    return kind === 'tenant'
      ? name === tenant
      : numbers.some(({ phoneNumberId }) => body.includes(`"${phoneNumberId}"`));
  });
  const ids = own.map(([id]) => id);
  await tx.db.run('DELETE FROM outbox WHERE id IN :ints', ids);
  return count < POSTS_SEARCHED ? undefined : lastId;
}, background);

/** What is known of the person apart from messages. */
export const traces = procedure(async (tx, { aliases, tenant }: Person): Promise<void> => {
  const unshared = tenant === undefined ? undefined : unsharedNumbers(tx, tenant);
  const scope = unshared && { number: unshared.map(({ name }) => name), account: [...accountsOf(unshared)] };
  const remove = (table: string, column: string, by: 'number' | 'account'): Promise<number> => {
    const sql = `DELETE FROM ${table} WHERE ${column} IN :texts`;
    return scope ? tx.db.run(`${sql} AND ${by} IN :texts`, aliases, scope[by]) : tx.db.run(sql, aliases);
  };
  const covers = (number: string): boolean => scope?.number.includes(number) ?? true;

  await hashOptOuts(tx, aliases, covers);
  await dropEarlyStatuses(tx, aliases, covers);
  if (tenant !== undefined)
    await tx.db.run('DELETE FROM replies WHERE contact IN :texts AND tenant = ?', aliases, tenant);
  await remove('replies', 'contact', 'number');
  await remove('takeovers', 'contact', 'number');
  await remove('pair_limits', 'contact', 'number');
  await remove('windows', 'contact', 'number');
  await remove('daily_recipients', 'contact', 'account');
  await remove('aliases', 'alias', 'account');
}, background);

/** Nothing will link the aliases any more, so an opt-out under one of them is written under each. */
async function hashOptOuts(tx: Transaction, aliases: string[], covers: (number: string) => boolean): Promise<void> {
  const hashes = aliases.map((alias) => digest(tx, alias));
  const sql = 'SELECT number, source, MAX(active), MAX(at) FROM opt_outs WHERE hash IN :texts GROUP BY number, source';
  for (const [number, source, active, atMs] of await tx.db.tuples<[string, string, number, number]>(sql, hashes)) {
    if (!covers(number)) continue;
    await tx.db.write(KEEP_OPT_OUT, active ? hashes.map((hash) => [number, hash, source, 1, atMs]) : []);
    await tx.db.run('UPDATE opt_outs SET contact = NULL WHERE number = ? AND hash IN :texts', number, hashes);
  }
}

async function dropEarlyStatuses(tx: Transaction, aliases: string[], covers: (number: string) => boolean) {
  const sql = 'SELECT provider_key, body FROM early_statuses WHERE body LIKE ?';
  for (const alias of aliases) {
    for (const [key, body] of await tx.db.tuples<[number, string]>(sql, `%"${alias}"%`)) {
      const { number, news }: Status = JSON.parse(body);
      if (covers(number) && news.aliases.includes(alias))
        await tx.db.run('DELETE FROM early_statuses WHERE provider_key = ? AND body = ?', key, body);
    }
  }
}

/** The numbers of the accounts that no other tenant uses. */
function unsharedNumbers({ settings: { numbers } }: Transaction, tenant: string): NumberSettings[] {
  return [...accountsOf(numbersOfTenant(numbers, tenant))]
    .map((account) => numbersOfAccount(numbers, account))
    .filter((all) => all.every(({ tenants }) => tenants.every((each) => each === tenant)))
    .flat();
}

function accountsOf(numbers: NumberSettings[]): Set<string> {
  return new Set(numbers.map(({ account }) => account));
}
