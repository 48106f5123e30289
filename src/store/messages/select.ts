import type { Message } from '../../core/message.js';
import type { Database } from '../database.js';
import { ListParam } from '../sql.js';
import type { Transaction } from '../transaction.js';
import { selectFirstAttempts } from './flights.js';
import { applyResult, type ResultForm, selectResults } from './results.js';
import { selectRows } from './rows.js';

/**
 * Puts messages together from their tables, in order of id, and loads their streams.
 * `forms` is told how the result of each that has one is stored.
 */
export async function selectMessages(
  tx: Transaction,
  ids: number[],
  forms?: Map<number, ResultForm>,
): Promise<Message[]> {
  const recent: Message[] = [];
  const unknown = new Set<number>();
  for (const id of new Set(ids)) {
    const known = tx.session.recent.get(id);
    if (known) {
      recent.push(known[0]);
      forms?.set(id, known[1]);
    } else unknown.add(id);
  }
  const messages = recent.concat(await readMessages(tx.db, unknown, forms)).sort((a, b) => a.id - b.id);
  await tx.session.streams.load(
    tx.db,
    messages.map(({ stream }) => stream),
  );
  return messages;
}

async function readMessages(db: Database, wanted: Set<number>, forms?: Map<number, ResultForm>): Promise<Message[]> {
  if (wanted.size === 0) return [];
  const list = new ListParam('int', [...wanted]);
  // Flights first: another node writes a message's result before it deletes the flight.
  const [attempts, results, messages] = await Promise.all([
    selectFirstAttempts(db, wanted),
    selectResults(db, list),
    selectRows(db, list),
  ]);
  for (const message of messages) {
    const result = results.get(message.id);
    const attempt = attempts.get(message.id);
    if (result) {
      const form = applyResult(message, result);
      forms?.set(message.id, form);
    } else if (attempt) {
      Object.assign(message, { state: 'sending', reason: null, dueAtMs: 0, history: { attempts: [attempt] } });
    }
  }
  return messages;
}

export async function selectMessage(tx: Transaction, id: number): Promise<Message | undefined> {
  return (await selectMessages(tx, [id]))[0];
}
