import type { RowWrite } from '../../../../store/database.js';
import { ANY_ID, BLOCK, blocksFrom } from '../../../../store/messages/search.js';
import { indexedBy, inInts, inTexts, sql } from '../../../../store/sql.js';
import type { Transaction } from '../../../../store/transaction.js';
import { digest, namesOf } from '../../../consent/queries/opt-outs.js';
import { People } from '../../../conversations/queries/people.js';
import { step } from './step.js';

// A person's links are kept while anything refers to them. Messages count too, since erasing the person has to find
// them under every alias. A search for one person probes every block of messages, so many share one reading of them all.

const PEOPLE_PER_READING = 20_000;
/** The newest may still get messages, so they are searched only as each person is judged. */
const BLOCKS_FILLING = 2;
// Each a few milliseconds of work.
const PEOPLE_LISTED = 250;
const BLOCKS_READ = 2;
const PEOPLE_JUDGED = 50;

const KEY = { person: 'text', account: 'text' } as const;
const FORGET: RowWrite = { kind: 'delete', table: 'aliases', columns: KEY };
const KEEP: RowWrite = { kind: 'update', table: 'aliases', columns: { checked_at: 'int', ...KEY }, keyLength: 2 };

type Person = [person: string, account: string];

/** The people who are being checked. If this is lost, they wait for the next pass. */
class Check {
  stage: 'listing' | 'reading' | 'judging' = 'listing';
  readonly people: Person[] = [];
  /** Those of their names that no message has had so far. */
  readonly unseen = new Set<string>();
  /** The first that has not been read. */
  nextBlock = 0;
  endsPass = false;
}

/** Forgets the people to whom nothing refers. Each is checked once in a `retention`. */
export const aliases = step<Person>(['', ''], async (tx, after, cutoffMs) => {
  const check = tx.session.memory(Check);
  if (check.stage === 'listing') return listSome(tx, check, after, cutoffMs);
  if (check.stage === 'reading') await readSome(tx, check);
  else await judgeSome(tx, check);
  if (check.people.length > 0) return after;
  const { endsPass } = check;
  Object.assign(check, new Check());
  return endsPass ? null : after;
});

async function listSome(tx: Transaction, check: Check, after: Person, cutoffMs: number): Promise<Person | null> {
  const page = await tx.db.tuples<[...Person, number]>(sql`
    SELECT person, account, MIN(checked_at) FROM aliases ${indexedBy('aliases_of_person')}
    WHERE (person, account) > (${after[0]}, ${after[1]})
    GROUP BY person, account ORDER BY person, account LIMIT ${PEOPLE_LISTED}`);
  const due = page.filter((row) => row[2] < cutoffMs).map(([person, account]): Person => [person, account]);
  for (const name of (await spellingsOfEach(tx, due)).flat()) check.unseen.add(name);
  check.people.push(...due);
  check.endsPass = page.length < PEOPLE_LISTED;
  if (check.endsPass && check.people.length === 0) return null;
  if (check.endsPass || check.people.length >= PEOPLE_PER_READING) check.stage = 'reading';
  const [person, account] = page.at(-1) ?? after;
  return [person, account];
}

async function readSome({ db }: Transaction, check: Check): Promise<void> {
  const blocks = await blocksFrom(db, check.nextBlock, BLOCKS_READ + BLOCKS_FILLING);
  const full = blocks.slice(0, -BLOCKS_FILLING);
  const contacts = sql`SELECT contact FROM messages ${indexedBy('messages_by_contact')} WHERE ${BLOCK} ${inInts(full)}`;
  for (const [contact] of await db.tuples<[string]>(contacts)) check.unseen.delete(contact);
  if (full.length === 0) check.stage = 'judging';
  else check.nextBlock = (full.at(-1) as number) + 1;
}

async function judgeSome(tx: Transaction, check: Check): Promise<void> {
  const people = check.people.splice(-PEOPLE_JUDGED);
  const [spellings, blocks] = await Promise.all([
    spellingsOfEach(tx, people),
    blocksFrom(tx.db, check.nextBlock, ANY_ID),
  ]);
  // A name that has been linked since the listing counts as seen.
  const areNeeded = await Promise.all(
    spellings.map((names) => names.some((name) => !check.unseen.has(name)) || isReferredTo(tx, names, blocks)),
  );
  await tx.db.write(
    KEEP,
    people.filter((_, index) => areNeeded[index]).map((person) => [tx.nowMs, ...person]),
  );
  await tx.db.write(
    FORGET,
    people.filter((_, index) => !areNeeded[index]),
  );
}

async function spellingsOfEach(tx: Transaction, people: Person[]): Promise<string[][]> {
  const known = await People.load(
    tx,
    people.map(([person]) => person),
  );
  return people.map(([person, account]) => namesOf(known.aliasesOf(account, person)));
}

async function isReferredTo(tx: Transaction, names: string[], blocks: number[]): Promise<boolean> {
  const isTheirs = sql`contact ${inTexts(names)}`;
  const referring = sql`SELECT 1
    WHERE EXISTS (SELECT 1 FROM opt_outs WHERE hash ${inTexts(names.map((name) => digest(tx, name)))})
    OR EXISTS (SELECT 1 FROM windows WHERE ${isTheirs})
    OR EXISTS (SELECT 1 FROM inbound WHERE ${isTheirs})
    OR EXISTS (SELECT 1 FROM daily_recipients WHERE ${isTheirs})
    OR EXISTS (SELECT 1 FROM marketing_sent WHERE ${isTheirs})
    OR EXISTS (SELECT 1 FROM messages ${indexedBy('messages_by_contact')} WHERE ${BLOCK} ${inInts(blocks)} AND ${isTheirs})`;
  return (await tx.db.tuples(referring)).length > 0;
}
