import { crc32 } from 'node:zlib';
import { todaysFormOf } from '../../../recipients/phones/renumbered.js';
import { listOfInts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { isUserId } from '../../../whatsapp/recipient.js';

/** The server has room for only a few thousand locks, so people share them. */
const LOCKS = 2048;

/**
 * Keeps a customer's message and a reply to them from being committed side by side, when each would miss the other
 * and the reply would stay in bulk. Later statements wait for the locks on the server, so this takes no round trip.
 */
export function lockPeople(tx: Transaction, names: string[]): void {
  if (!tx.db.shared || names.length === 0) return;
  // In one order everywhere, so that two commits cannot deadlock here.
  const locks = listOfInts([...new Set(names.map((name) => crc32(name) % LOCKS))].sort((a, b) => a - b));
  const locking = sql`SELECT pg_advisory_xact_lock(hashtext('people'), CAST(list.value AS INTEGER)) FROM ${locks}`;
  tx.whenRead(tx.db.tuples(locking), () => {});
}

/**
 * The names under which sends and takeovers keep their order in a commit. Any user id may be any phone number's, so a
 * send by one kind of name shares a name with each of the tenant's takeovers by the other kind.
 */
export function namesInOrder(
  { tenant, contact }: { tenant: string; contact: string },
  call: 'send' | 'takeover',
): string[] {
  const sends = isUserId(contact) === (call === 'send') ? 'by user id' : 'by phone';
  return [todaysFormOf(contact), `${tenant} ${sends}`];
}
