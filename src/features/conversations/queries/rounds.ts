import type { Transaction } from '../../../store/transaction.js';
import { People } from './people.js';

/** Whom a step concerns. */
export interface Subject {
  accounts: string[];
  aliases: string[];
  /** The provider's ids of the messages that it names. */
  providerIds?: (string | undefined)[];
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
  const people = await People.load(
    tx,
    subjects.flatMap((subject) => subject?.aliases ?? []),
  );
  const outputs: Output[] = [];
  while (outputs.length < steps.length) {
    // Only now, since the round before may have linked some names.
    const round = steps.slice(outputs.length, endOfRound(subjects, outputs.length, people));
    // None may still be running when a failure rolls the transaction back.
    for (const result of await Promise.allSettled(round.map(run))) {
      if (result.status === 'rejected') throw result.reason;
      outputs.push(result.value);
    }
  }
  return outputs;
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

function namesOf({ accounts, aliases, providerIds = [] }: Subject, people: People): string[] {
  const names = accounts.flatMap((account) => aliases.flatMap((alias) => people.namesOf(account, alias)));
  return names.concat(providerIds.filter((id) => id !== undefined));
}
