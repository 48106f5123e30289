import { HEARTBEAT_MS, LEASE_MS, type Member } from '../../core/leases.js';
import { NEVER_MS } from '../../core/message.js';
import { FOR_SHARE, FOR_UPDATE, inTexts, sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';

/** When no node has been heard for this long, it was the store that was away. Each then gets as long again to report. */
const SILENCE_MS = 3 * HEARTBEAT_MS;

/** Renews this node's life and ends those that have run out. Says whether a node came or went. */
export async function renewNode(tx: Transaction): Promise<{ nowMs: number; changed: boolean }> {
  const { db, session } = tx;
  // One heartbeat at a time, or a late renewal and a claim could each miss the other.
  await db.all(sql`SELECT value FROM meta WHERE name = 'installation' ${FOR_UPDATE}`);
  const nowMs = await db.clockMs(tx.nowMs);
  if (db.shared) await excuseSilence(tx, nowMs);
  // The file lock proves that a store which is not shared has no other living node.
  const [deadByMs, expiresAtMs] = db.shared ? [nowMs, nowMs + LEASE_MS] : [NEVER_MS, NEVER_MS];
  const died = await db.run(sql`DELETE FROM nodes WHERE id <> ${session.node} AND expires_at <= ${deadByMs}`);
  const joins = !(await db.run(sql`UPDATE nodes SET expires_at = ${expiresAtMs} WHERE id = ${session.node}`));
  const insert = sql`INSERT INTO nodes (id, joined_at, expires_at, accounts)
    VALUES (${session.node}, ${nowMs}, ${expiresAtMs}, '[]')`;
  if (joins) await db.run(insert);
  return { nowMs, changed: died > 0 || joins };
}

/** Or the first node back after an outage would take every account, and give up on all the others' requests. */
async function excuseSilence({ db, session }: Transaction, nowMs: number): Promise<void> {
  await db.run(sql`UPDATE nodes SET expires_at = ${nowMs + SILENCE_MS}
    WHERE (SELECT MAX(expires_at) FROM nodes) < ${nowMs + LEASE_MS - SILENCE_MS}
      AND EXISTS (SELECT 1 FROM nodes WHERE id = ${session.node})`);
}

/** Tells the others which accounts this node can send for. Says whether that has changed. */
export async function offerAccounts({ db, session }: Transaction, accounts: string[]): Promise<boolean> {
  const json = JSON.stringify(accounts.toSorted());
  return (
    (await db.run(sql`UPDATE nodes SET accounts = ${json} WHERE id = ${session.node} AND accounts <> ${json}`)) > 0
  );
}

/** This node, and those whose lives have not run out. */
export async function nodesAlive({ db, session, nowMs }: Transaction): Promise<Set<string>> {
  const others = await db.tuples<[string]>(sql`SELECT id FROM nodes WHERE expires_at > ${await db.clockMs(nowMs)}`);
  return new Set([session.node, ...others.flat()]);
}

/** After `renewNode`, which removes the dead. Oldest first. */
export async function members({ db }: Transaction): Promise<Member[]> {
  const rows = await db.tuples<[string, string]>(sql`SELECT id, accounts FROM nodes ORDER BY joined_at, id`);
  return rows.map(([id, accounts]) => ({ id, accounts: JSON.parse(accounts) }));
}

/** Those of the accounts that this node owns, at the epoch that it knows. They cannot change hands before the commit. */
export async function stillOwned(tx: Transaction, accounts: string[], lock = FOR_SHARE): Promise<Set<string>> {
  const { owned, node } = tx.session;
  if (!tx.db.shared) return new Set(accounts.filter((account) => owned.has(account)));
  const leases = await tx.db.tuples<[string, number]>(sql`SELECT account, epoch FROM leases
    WHERE account ${inTexts(accounts)} AND node = ${node} ORDER BY account ${lock}`);
  return new Set(leases.filter(([account, epoch]) => owned.get(account) === epoch).map(([account]) => account));
}
