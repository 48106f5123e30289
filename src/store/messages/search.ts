import type { Message } from '../../core/message.js';
import { BLOCK_BITS, LANDMARK, PROVIDER_BLOCK } from '../schema.js';
import type { Transaction } from '../transaction.js';
import { providerKey, selectMessages } from './rows.js';

// Searches over the indexes that lead with a block of ids.

export async function idRange(tx: Transaction): Promise<{ lowest: number; highest: number }> {
  const sql = 'SELECT (SELECT MIN(id) FROM messages), (SELECT MAX(id) FROM messages)';
  const [lowest, highest] = (await tx.db.tuples<[number | null, number | null]>(sql))[0] ?? [];
  return { lowest: lowest ?? 1, highest: highest ?? 0 };
}

/** The blocks that hold these ids, newest first. */
export function blocksBetween(lowest: number, highest: number): number[] {
  const blockOf = (id: number): number => Math.floor(id / 2 ** BLOCK_BITS);
  return Array.from(
    { length: Math.max(0, blockOf(highest) - blockOf(lowest) + 1) },
    (_, back) => blockOf(highest) - back,
  );
}

/** Ids of the messages to any of these aliases, newest first. */
export async function idsTo(tx: Transaction, aliases: string[], blocks: number[]): Promise<number[]> {
  const sql = `SELECT id FROM messages INDEXED BY messages_by_contact
    WHERE (id >> ${BLOCK_BITS}) IN :ints AND contact IN :texts ORDER BY id DESC`;
  return (await tx.db.tuples<[number]>(sql, blocks, aliases)).flat();
}

/** May hold a few others too, whose ids hash alike. */
export async function messagesWithProviderIds(tx: Transaction, providerIds: string[]): Promise<Message[]> {
  if (providerIds.length === 0) return [];
  const { lowest, highest } = await idRange(tx);
  const clause = `INDEXED BY messages_by_provider
    WHERE ${PROVIDER_BLOCK} IN :ints AND provider_key IS NOT NULL AND provider_key IN :ints`;
  return selectMessages(tx, clause, blocksBetween(lowest, highest), providerIds.map(providerKey));
}

/** An id at or before which every message was created before `atMs`, give or take the nodes' clocks. */
export async function idBefore(tx: Transaction, atMs: number): Promise<number> {
  const sql = `SELECT id FROM messages INDEXED BY messages_by_time
    WHERE ${LANDMARK} AND created_at < ? ORDER BY created_at DESC LIMIT 1`;
  return (await tx.db.tuples<[number]>(sql, atMs))[0]?.[0] ?? 0;
}
