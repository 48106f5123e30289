import { LEASE_MS, shareOfAccounts } from '../../core/leases.js';
import { NEVER_MS } from '../../core/message.js';
import { SECOND_MS } from '../../core/scheduler/sliding-second.js';
import type { RowWrite } from '../database.js';
import { operation } from '../operation.js';
import { allHolds, type StoredHold } from '../records/holds.js';
import type { Transaction } from '../transaction.js';
import { endOpenAttempts } from './record.js';

const CLAIM: RowWrite = {
  kind: 'insert',
  table: 'leases',
  columns: { account: 'text', node: 'text', epoch: 'int', released_at: 'int' },
  onConflict:
    '(account) DO UPDATE SET node = excluded.node, epoch = excluded.epoch, released_at = excluded.released_at',
};

interface Lease {
  account: string;
  node: string | null;
  epoch: number;
  /** No request of an earlier owner was written after this. */
  releasedAtMs: number;
}

export interface Tenure {
  /** `waitMs` lets a second pass since the last send that the owner before can have made. */
  gained: { account: string; waitMs: number }[];
  lost: string[];
  /** More than this node's share: it should finish their requests and release them. */
  surplus: string[];
  /** Of the gained accounts. */
  holds: StoredHold[];
}

/** Renews this node's lease, and claims its share of the accounts that have no living owner. */
export const heartbeat = operation(async (tx): Promise<Tenure> => {
  const { node, owned } = tx.session;
  const { nowMs, nodes } = await renew(tx);
  const stored = await tx.db.all<Lease>('SELECT account, node, epoch, released_at AS "releasedAtMs" FROM leases');
  const byAccount = new Map(stored.map((lease) => [lease.account, lease]));
  const leases = [...tx.settings.accounts.keys()].map(
    (account) => byAccount.get(account) ?? { account, node: null, epoch: 0, releasedAtMs: 0 },
  );

  const share = shareOfAccounts(leases.length, nodes.indexOf(node), nodes.length);
  const kept = leases.filter((lease) => lease.node === node);
  const claimed = leases
    .filter((lease) => lease.node === null || !nodes.includes(lease.node))
    .slice(0, Math.max(0, share - kept.length))
    .map((lease) => ({
      ...lease,
      node,
      epoch: lease.epoch + 1,
      releasedAtMs: lease.node === null ? lease.releasedAtMs : nowMs,
    }));
  await tx.db.write(
    CLAIM,
    claimed.map((lease) => [lease.account, node, lease.epoch, lease.releasedAtMs]),
  );

  const mine = new Map([...kept, ...claimed].map((lease) => [lease.account, lease]));
  const gained = [...mine.values()].filter(({ account, epoch }) => owned.get(account) !== epoch);
  const gainedNames = new Set(gained.map(({ account }) => account));
  const lost = [...owned.keys()].filter((account) => !mine.has(account));
  if (gained.length > 0) await recover(tx, gainedNames);
  tx.afterCommit.push(() => {
    for (const account of lost) owned.delete(account);
    for (const { account, epoch } of gained) owned.set(account, epoch);
  });
  return {
    gained: gained.map(({ account, releasedAtMs }) => ({
      account,
      waitMs: Math.min(SECOND_MS, releasedAtMs + SECOND_MS - nowMs),
    })),
    lost,
    surplus: kept.slice(share).map(({ account }) => account),
    holds: gained.length > 0 ? (await allHolds(tx)).filter(({ account }) => gainedNames.has(account)) : [],
  };
});

/** Returns the living nodes, oldest first. */
async function renew(tx: Transaction): Promise<{ nowMs: number; nodes: string[] }> {
  const { db, session } = tx;
  // One heartbeat at a time, or a late renewal and a claim could each miss the other.
  await db.all(`SELECT value FROM meta WHERE name = 'installation' FOR UPDATE`);
  const nowMs = await db.clockMs(tx.nowMs);
  // The file lock proves that a store which is not shared has no other living node.
  await db.run('DELETE FROM nodes WHERE id <> ? AND expires_at <= ?', session.node, db.shared ? nowMs : NEVER_MS);
  const expiresAtMs = db.shared ? nowMs + LEASE_MS : NEVER_MS;
  if (!(await db.run('UPDATE nodes SET expires_at = ? WHERE id = ?', expiresAtMs, session.node))) {
    await db.run('INSERT INTO nodes (id, joined_at, expires_at) VALUES (?, ?, ?)', session.node, nowMs, expiresAtMs);
    tx.announce({ kind: 'nodes' });
  }
  return { nowMs, nodes: (await db.tuples<[string]>('SELECT id FROM nodes ORDER BY joined_at, id')).flat() };
}

/** Whatever the owner before had in flight may or may not have reached the provider. */
async function recover(tx: Transaction, accounts: Set<string>): Promise<void> {
  const sql = `SELECT messages.id, number FROM messages INDEXED BY messages_by_state CROSS JOIN streams
    WHERE state = 'sending' AND streams.id = stream`;
  const open = await tx.db.tuples<[number, string]>(sql);
  const ids = open.filter(([, number]) => accounts.has(tx.session.accountOf(number))).map(([id]) => id);
  const error = { code: null, message: 'fairlane stopped before the provider answered.' };
  await endOpenAttempts(tx, ids, { kind: 'unknown', error });
}

/** Hands accounts back, once their requests have ended. `quietMs` is how long ago this node last wrote one. */
export const release = operation(
  async (tx, input: { accounts: string[]; quietMs: number; leaving: boolean }): Promise<void> => {
    const { node, owned } = tx.session;
    const releasedAtMs = (await tx.db.clockMs(tx.nowMs)) - Math.floor(Math.min(input.quietMs, SECOND_MS));
    const sql =
      'UPDATE leases SET node = NULL, released_at = GREATEST(released_at, ?) WHERE node = ? AND account IN :texts';
    await tx.db.run(sql, releasedAtMs, node, input.accounts);
    if (input.leaving) await tx.db.run('DELETE FROM nodes WHERE id = ?', node);
    tx.announce({ kind: 'nodes' });
    tx.afterCommit.push(() => {
      for (const account of input.accounts) owned.delete(account);
    });
  },
);
