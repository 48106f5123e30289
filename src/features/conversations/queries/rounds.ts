import { sideBySide, type Transaction } from '../../../store/transaction.js';
import { lockPeople } from './locks.js';
import { People } from './people.js';

/** Whom a step concerns. */
export interface Subject {
  accounts: string[];
  aliases: string[];
}

export function subjectIn(tx: Transaction, { number, contact }: { number: string; contact: string }): Subject {
  return { accounts: [tx.session.accountOf(number)], aliases: [contact] };
}

/**
 * Runs steps as if one after another, but those about different people side by side. A customer's message takes several
 * round trips to a server, which they then share. A step without a subject runs alone.
 */
export async function inRounds<Step, Output>(
  tx: Transaction,
  steps: Step[],
  subjectOf: (step: Step) => Subject | undefined,
  run: (step: Step) => Promise<Output>,
): Promise<Output[]> {
  const subjects = steps.map(subjectOf);
  const people = await peopleAmong(tx, subjects);
  const outputs: Output[] = [];
  while (outputs.length < steps.length) {
    // Only now, since the round before may have linked some names.
    const round = steps.slice(outputs.length, endOfRound(subjects, outputs.length, people));
    outputs.push(...(await sideBySide(round, run)));
  }
  return outputs;
}

/** Before steps that may open a window. */
export async function lockSubjects(tx: Transaction, subjects: (Subject | undefined)[]): Promise<void> {
  const people = await peopleAmong(tx, subjects);
  lockPeople(
    tx,
    subjects.flatMap((subject) => (subject ? namesOf(subject, people) : [])),
  );
}

function peopleAmong(tx: Transaction, subjects: (Subject | undefined)[]): Promise<People> {
  return People.load(
    tx,
    subjects.flatMap((subject) => subject?.aliases ?? []),
  );
}

function endOfRound(subjects: (Subject | undefined)[], start: number, people: People): number {
  const taken = new Set<string>();
  for (let end = start; ; end++) {
    const subject = subjects[end];
    if (!subject) return Math.max(end, start + 1);
    const names = namesOf(subject, people);
    if (names.some((name) => taken.has(name))) return end;
    for (const name of names) taken.add(name);
  }
}

function namesOf({ accounts, aliases }: Subject, people: People): string[] {
  return accounts.flatMap((account) => aliases.flatMap((alias) => people.namesOf(account, alias)));
}
