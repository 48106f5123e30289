import { HEARTBEAT_MS, LEASE_MS, type Member } from '../../core/leases.js';
import { NEVER_MS } from '../../core/message.js';
import type { Transaction } from '../../store/transaction.js';

/** When no node has been heard for this long, it was the store that was away. Each then gets as long again to report. */
const SILENCE_MS = 3 * HEARTBEAT_MS;

/** Renews this node's life and ends those that have run out. Says whether a node came or went. */
export async function renewNode(tx: Transaction): Promise<{ nowMs: number; changed: boolean }> {
  const { db, session } = tx;
  // One heartbeat at a time, or a late renewal and a claim could each miss the other.
  await db.all(`SELECT value FROM meta WHERE name = 'installation' FOR UPDATE`);
  const nowMs = await db.clockMs(tx.nowMs);
  if (db.shared) await excuseSilence(tx, nowMs);
  // The file lock proves that a store which is not shared has no other living node.
  const [deadByMs, expiresAtMs] = db.shared ? [nowMs, nowMs + LEASE_MS] : [NEVER_MS, NEVER_MS];
  const died = await db.run('DELETE FROM nodes WHERE id <> ? AND expires_at <= ?', session.node, deadByMs);
  const joins = !(await db.run('UPDATE nodes SET expires_at = ? WHERE id = ?', expiresAtMs, session.node));
  const insert = `INSERT INTO nodes (id, joined_at, expires_at, accounts) VALUES (?, ?, ?, '[]')`;
  if (joins) await db.run(insert, session.node, nowMs, expiresAtMs);
  return { nowMs, changed: died > 0 || joins };
}

/** Or the first node back after an outage would take every account, and give up on all the others' requests. */
async function excuseSilence({ db, session }: Transaction, nowMs: number): Promise<void> {
  const sql = `UPDATE nodes SET expires_at = ?
    WHERE (SELECT MAX(expires_at) FROM nodes) < ? AND EXISTS (SELECT 1 FROM nodes WHERE id = ?)`;
  await db.run(sql, nowMs + SILENCE_MS, nowMs + LEASE_MS - SILENCE_MS, session.node);
}

/** Tells the others which accounts this node can send for. Says whether that is news. */
export async function offerAccounts({ db, session }: Transaction, accounts: string[]): Promise<boolean> {
  const json = JSON.stringify(accounts.toSorted());
  return (await db.run('UPDATE nodes SET accounts = ? WHERE id = ? AND accounts <> ?', json, session.node, json)) > 0;
}

/** This node, and those whose lives have not run out. */
export async function nodesAlive({ db, session, nowMs }: Transaction): Promise<Set<string>> {
  const others = await db.tuples<[string]>('SELECT id FROM nodes WHERE expires_at > ?', await db.clockMs(nowMs));
  return new Set([session.node, ...others.flat()]);
}

/** After `renewNode`, which removes the dead. Oldest first. */
export async function members({ db }: Transaction): Promise<Member[]> {
  const rows = await db.tuples<[string, string]>('SELECT id, accounts FROM nodes ORDER BY joined_at, id');
  return rows.map(([id, accounts]) => ({ id, accounts: JSON.parse(accounts) }));
}
