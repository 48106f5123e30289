import type { History } from '../../core/message.js';
import type { Outcome } from '../../core/outcome.js';
import { settle } from '../../core/transitions.js';
import { causeOf } from '../../store/commit.js';
import { deleteFlights, selectFlights } from '../../store/messages/flights.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { selectMessages } from '../../store/messages/select.js';
import { itemwise, type LastResort } from '../../store/procedure.js';
import { FOR_UPDATE } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';
import { logFault } from './faulty-messages.js';
import { stillOwned } from './nodes.js';
import { applyResults } from './results.js';
import { applyEarlyStatuses, hasEarlyStatuses } from './statuses.js';

const NEVER_LEFT: Outcome = {
  kind: 'unsent',
  error: { code: null, message: 'The store failed before the request left.' },
};

export interface Report {
  id: number;
  attempt: number;
  outcome: Outcome;
  reply?: History['reply'];
}

/** Stores the outcome on its message, without what it would mean for holds, campaigns and contacts. */
const settleAlone: LastResort<Report, undefined> = async (tx, { id, attempt, outcome }, error) => {
  const messages = await MessageSet.byIds(tx, [id]);
  const providerId = outcome.kind === 'accepted' ? outcome.providerId : undefined;
  await messages.apply((message) => {
    const lane = tx.settings.lanes[messages.streamOf(message).lane];
    return settle(message, attempt, outcome, providerId, { lane, nowMs: tx.nowMs, jitter: Math.random() });
  });
  tx.afterCommit.push(() => tx.session.openAttempts.end(id, attempt));
  return giveUp(tx, { id, attempt, outcome }, error);
};

const giveUp: LastResort<Report, undefined> = async (tx, { id }, error) => {
  logFault(tx, id, causeOf(error));
  return undefined;
};

/** Stores how requests ended. Safe to repeat. */
export const record = itemwise(
  async (tx, reports: Report[]): Promise<undefined[]> => {
    const providerIds: string[] = [];
    const results = reports.map(({ id, attempt, outcome, reply }) => {
      const accepted = outcome.kind === 'accepted' ? outcome : undefined;
      if (accepted) providerIds.push(accepted.providerId);
      return { id, attempt, result: outcome, providerId: accepted?.providerId, aliases: accepted?.aliases, reply };
    });
    const ids = results.map(({ id }) => id);
    tx.whenRead(hasEarlyStatuses(tx), (anyEarly) => anyEarly && applyEarlyStatuses(tx, providerIds, ids));
    await applyResults(tx, await MessageSet.inFlight(tx, ids), results, 'reply');
    tx.afterCommit.push(() => {
      for (const { id, attempt } of reports) tx.session.openAttempts.end(id, attempt);
    });
    return [];
  },
  { lastResorts: [settleAlone, giveUp] },
);

/** The messages that are `sending`, on any node. */
export async function selectSending(tx: Transaction) {
  const ids = (await selectFlights(tx.db)).flatMap((flight) => flight.ids);
  return (await selectMessages(tx, ids)).filter(({ state }) => state === 'sending');
}

/** Deletes the flights that have ended, also those that a crash or a rollback left behind. */
export async function sweepFlights(tx: Transaction): Promise<boolean> {
  await tx.session.openAttempts.deleteEndedFlights(tx);
  const old = (await selectFlights(tx.db, tx.nowMs - 2 * tx.settings.sendTimeoutMs)).slice(0, 20);
  for (const { key, ids } of old) {
    if ((await selectMessages(tx, ids)).every(({ state }) => state !== 'sending')) await deleteFlights(tx.db, [key]);
  }
  return false;
}

/** After a `begin` that failed: if it was committed all the same, its requests never left. */
export const withdraw = itemwise(
  async (tx, choices: { id: number; stream: number; number: string }[]): Promise<undefined[]> => {
    const { session } = tx;
    // The lock waits for a `begin` whose commit is still under way, and whose messages may not show yet.
    const accounts = choices.map(({ number }) => session.accountOf(number));
    const owned = await stillOwned(tx, accounts, FOR_UPDATE);
    // On an account that has changed hands, or in another lane, an open attempt is not the one that failed.
    const own = choices.filter(({ number }) => owned.has(session.accountOf(number)));
    const streams = new Map(own.map(({ id, stream }) => [id, stream]));
    const messages = await MessageSet.byIds(tx, [...streams.keys()]);
    const results = messages
      .all()
      .filter(({ id, state, stream }) => state === 'sending' && stream === streams.get(id))
      .map(({ id, history }) => ({ id, attempt: history.attempts.at(-1)?.number ?? 0, result: NEVER_LEFT }));
    await applyResults(tx, messages, results, 'reply');
    tx.afterCommit.push(() => {
      for (const { id, attempt } of results) session.openAttempts.end(id, attempt);
    });
    return [];
  },
  { lastResorts: [async (tx, { id }, error) => void logFault(tx, id, causeOf(error))] },
);
