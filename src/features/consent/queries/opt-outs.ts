import { hash } from 'node:crypto';
import type { Transaction } from '../../../store/transaction.js';

/** A person's `resume` at the provider does not undo what the business itself recorded. */
export type OptOutSource = 'api' | 'provider';

/** Stands for personal data that must still be recognised after it was erased. */
export function digest(tx: Transaction, text: string): string {
  return hash('sha256', tx.session.salt + text, 'base64url').slice(0, 22);
}

export interface Preference {
  number: string;
  contact: string;
  source: OptOutSource;
  optedOut: boolean;
  atMs: number;
}

/** The latest word wins, in whatever order they come. In a tie, the stop does. */
export async function setPreference(tx: Transaction, { number, contact, source, optedOut, atMs }: Preference) {
  const sql = `INSERT INTO opt_outs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (number, hash, source) DO UPDATE
    SET contact = excluded.contact, active = excluded.active, at = excluded.at
    WHERE excluded.at + excluded.active > opt_outs.at`;
  await tx.db.run(sql, number, digest(tx, contact), source, contact, optedOut ? 1 : 0, atMs);
}

/** Which of these contacts get no campaigns from the number. */
export async function optedOutOf(tx: Transaction, number: string, contacts: string[]): Promise<Set<string>> {
  const anyone = await tx.db.tuples('SELECT 1 FROM opt_outs WHERE number = ? LIMIT 1', number);
  if (anyone.length === 0) return new Set();
  const byHash = new Map(contacts.map((contact) => [digest(tx, contact), contact]));
  const sql = 'SELECT hash FROM opt_outs WHERE number = ? AND hash IN :texts AND active = 1';
  const rows = await tx.db.tuples<[string]>(sql, number, [...byHash.keys()]);
  return new Set(rows.map(([found]) => byHash.get(found) as string));
}
