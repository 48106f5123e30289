import type { History } from '../../core/message.js';
import type { Outcome } from '../../core/outcome.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { merged, procedure } from '../../store/procedure.js';
import type { Transaction } from '../../store/transaction.js';
import { stillOwned } from './owned.js';
import { applyResults } from './results.js';
import { applyEarlyStatuses, hasEarlyStatuses } from './statuses.js';

export interface Report {
  id: number;
  attempt: number;
  outcome: Outcome;
  reply?: History['reply'];
}

/** Stores how requests ended. Safe to repeat. */
export const record = merged(async (tx, batches: Report[][]): Promise<undefined[]> => {
  const providerIds: string[] = [];
  const results = batches.flat().map(({ id, attempt, outcome, reply }) => {
    const accepted = outcome.kind === 'accepted' ? outcome : undefined;
    if (accepted) providerIds.push(accepted.providerId);
    return { id, attempt, result: outcome, providerId: accepted?.providerId, aliases: accepted?.aliases, reply };
  });
  const ids = results.map(({ id }) => id);
  const [messages, anyEarly] = await Promise.all([landed(tx, ids), hasEarlyStatuses(tx)]);
  await applyResults(tx, messages, results, 'reply');
  if (anyEarly) await applyEarlyStatuses(tx, providerIds);
  return batches.map(() => undefined);
});

/** The messages whose requests have ended. */
function landed(tx: Transaction, ids: number[]): Promise<MessageSet> {
  tx.afterCommit.push(() => tx.session.unwrittenLines.release(ids));
  return MessageSet.byIds(tx, ids);
}

/** Ends the open attempts of those of the messages that are `sending`. */
export async function endOpenAttempts(tx: Transaction, ids: number[], result: Outcome): Promise<void> {
  const messages = await landed(tx, ids);
  const open = messages.all().filter(({ state }) => state === 'sending');
  const results = open.map(({ id, history }) => ({ id, attempt: history.attempts.at(-1)?.number ?? 0, result }));
  await applyResults(tx, messages, results, 'reply');
}

/** After a `begin` that failed: if it was committed all the same, its requests never left. */
export const withdraw = procedure(async (tx, choices: { id: number; number: string }[]): Promise<void> => {
  // On an account that has changed hands, an open attempt may be the new owner's.
  const owned = await stillOwned(
    tx,
    choices.map(({ number }) => tx.session.accountOf(number)),
  );
  const ids = choices.filter(({ number }) => owned.has(tx.session.accountOf(number))).map(({ id }) => id);
  const error = { code: null, message: 'The store failed before the request left.' };
  await endOpenAttempts(tx, ids, { kind: 'unsent', error });
});
