import { withTrunkZero } from '../../../../recipients/phones/contact.js';
import { spellingsOf } from '../../../../recipients/phones/renumbered.js';
import { ANY_ID, BLOCK, blocksIn } from '../../../../store/messages/search.js';
import { indexedBy, inInts, inTexts, type Sql, sql } from '../../../../store/sql.js';
import type { Transaction } from '../../../../store/transaction.js';
import { digest } from '../../../consent/queries/opt-outs.js';
import { step } from './step.js';

const PEOPLE_SEARCHED = 250;
/** Looking for a person's messages takes a probe in each block of ids. A step ends after about this many. */
const PROBES = 2000;
const PROBES_OF_THE_REST = 20;

type Person = [person: string, account: string];

const ofPerson = ([person, account]: Person): Sql => sql`person = ${person} AND account = ${account}`;

/** Forgets the people to whom nothing refers. That is costly to learn, so each is checked once in a `retention`. */
export const aliases = step<Person>(['', ''], async (tx, [afterPerson, afterAccount], cutoffMs) => {
  const page = await tx.db.tuples<[...Person, number]>(sql`
    SELECT person, account, MIN(checked_at) FROM aliases ${indexedBy('aliases_of_person')}
    WHERE (person, account) > (${afterPerson}, ${afterAccount})
    GROUP BY person, account ORDER BY person, account LIMIT ${PEOPLE_SEARCHED}`);
  const blocks = await blocksIn(tx.db, { after: 0, before: ANY_ID }, ANY_ID);
  let probes = 0;
  for (const [index, [name, account, checkedAtMs]] of page.entries()) {
    const person: Person = [name, account];
    if (checkedAtMs < cutoffMs) {
      probes += blocks.length + PROBES_OF_THE_REST;
      if (await isNeeded(tx, person, blocks))
        await tx.db.run(sql`UPDATE aliases SET checked_at = ${tx.nowMs} WHERE ${ofPerson(person)}`);
      else await tx.db.run(sql`DELETE FROM aliases WHERE ${ofPerson(person)}`);
    }
    if (probes >= PROBES || index === PEOPLE_SEARCHED - 1) return person;
  }
  return null;
});

/** Messages count too: erasing the person has to find them under every alias. */
async function isNeeded(tx: Transaction, person: Person, blocks: number[]): Promise<boolean> {
  const aliases = (await tx.db.tuples<[string]>(sql`SELECT alias FROM aliases WHERE ${ofPerson(person)}`)).flat();
  const spellings = [person[0], ...aliases].flatMap(spellingsOf).flatMap((name) => [name, withTrunkZero(name) ?? name]);
  const isTheirs = sql`contact ${inTexts(spellings)}`;
  const referring = sql`SELECT 1
    WHERE EXISTS (SELECT 1 FROM opt_outs WHERE hash ${inTexts(spellings.map((name) => digest(tx, name)))})
    OR EXISTS (SELECT 1 FROM windows WHERE ${isTheirs})
    OR EXISTS (SELECT 1 FROM inbound WHERE ${isTheirs})
    OR EXISTS (SELECT 1 FROM daily_recipients WHERE ${isTheirs})
    OR EXISTS (SELECT 1 FROM marketing_sent WHERE ${isTheirs})
    OR EXISTS (SELECT 1 FROM messages ${indexedBy('messages_by_contact')} WHERE ${BLOCK} ${inInts(blocks)} AND ${isTheirs})`;
  return (await tx.db.tuples(referring)).length > 0;
}
