import { ANY_ID, blocksIn } from '../../../../store/messages/search.js';
import type { Transaction } from '../../../../store/transaction.js';
import { digest } from '../../../consent/queries/opt-outs.js';
import { step } from './step.js';

const PEOPLE_SEARCHED = 250;
/** Looking for a person's messages takes a probe in each block of ids. A step ends after about this many. */
const PROBES = 2000;
const PROBES_OF_THE_REST = 20;

type Person = [person: string, account: string];

const OF_PERSON = 'person = ? AND account = ?';

/** Forgets the people to whom nothing refers. That is costly to learn, so each is checked once in a `retention`. */
export const aliases = step<Person>(['', ''], async (tx, at, cutoffMs) => {
  const sql = `SELECT person, account, MIN(checked_at) FROM aliases INDEXED BY aliases_of_person
    WHERE (person, account) > (?, ?) GROUP BY person, account ORDER BY person, account LIMIT ${PEOPLE_SEARCHED}`;
  const page = await tx.db.tuples<[...Person, number]>(sql, ...at);
  const blocks = await blocksIn(tx.db, { after: 0, before: ANY_ID }, ANY_ID);
  let probes = 0;
  for (const [index, [name, account, checkedAtMs]] of page.entries()) {
    const person: Person = [name, account];
    if (checkedAtMs < cutoffMs) {
      const isNew = checkedAtMs === 0;
      probes += isNew ? 0 : blocks.length + PROBES_OF_THE_REST;
      if (isNew || (await isNeeded(tx, person, blocks)))
        await tx.db.run(`UPDATE aliases SET checked_at = ? WHERE ${OF_PERSON}`, tx.nowMs, ...person);
      else await tx.db.run(`DELETE FROM aliases WHERE ${OF_PERSON}`, ...person);
    }
    if (probes >= PROBES || index === PEOPLE_SEARCHED - 1) return person;
  }
  return null;
});

/** Messages count too: erasing the person has to find them under every alias. */
async function isNeeded(tx: Transaction, person: Person, blocks: number[]): Promise<boolean> {
  const names = (await tx.db.tuples<[string]>(`SELECT alias FROM aliases WHERE ${OF_PERSON}`, ...person)).flat();
  const hashes = names.map((name) => digest(tx, name));
  const sql = `SELECT 1 WHERE EXISTS (SELECT 1 FROM opt_outs WHERE hash IN :texts)
    OR EXISTS (SELECT 1 FROM windows WHERE contact IN :texts)
    OR EXISTS (SELECT 1 FROM daily_recipients WHERE contact IN :texts)
    OR EXISTS (SELECT 1 FROM messages INDEXED BY messages_by_contact
      WHERE (id >> 12) IN :ints AND contact IN :texts)`;
  return (await tx.db.tuples(sql, hashes, names, names, blocks, names)).length > 0;
}
