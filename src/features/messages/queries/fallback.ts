import type { RowWrite } from '../../../store/database.js';
import type { Transaction } from '../../../store/transaction.js';
import { peopleOf } from '../../consent/queries/opt-outs.js';

const ALLOW: RowWrite = { kind: 'delete', table: 'fallbacks', columns: { contact: 'text', number: 'text' } };

/** The customer wrote, so the next time that their window closes, a fallback may go again. */
export async function allowFallback(tx: Transaction, number: string, contact: string): Promise<void> {
  const [aliases = []] = await peopleOf(tx, number, [contact]);
  await tx.db.write(
    ALLOW,
    aliases.map((alias) => [alias, number]),
  );
}
