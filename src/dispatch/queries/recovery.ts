import { increase } from '../../core/collections.js';
import type { Attempt, Message } from '../../core/message.js';
import type { Outcome } from '../../core/outcome.js';
import { raiseAlert } from '../../features/events/queries/alerts.js';
import { selectFlights } from '../../store/messages/flights.js';
import { selectMessages } from '../../store/messages/select.js';
import { procedure } from '../../store/procedure.js';
import type { Transaction } from '../../store/transaction.js';
import { journalPath, readJournal } from '../../transport/journal.js';
import { type Report, record, selectSending } from './record.js';

const UNKNOWN: Outcome = {
  kind: 'unknown',
  error: { code: null, message: 'fairlane stopped before the provider answered.' },
};
const UNSENT: Outcome = { kind: 'unsent', error: { code: null, message: 'fairlane stopped before the request left.' } };

/** By account, the node that had it last, if that is another. */
type LastOwners = Map<string, string | undefined>;

class Recovery {
  hasFailed = false;
}

/**
 * Ends the attempts that are open on these accounts. What their last owner's journal does not settle
 * may or may not have reached the provider. If that node lives, it will still say.
 */
export async function recoverAttempts(tx: Transaction, lastOwners: LastOwners): Promise<void> {
  const recovery = tx.session.memory(Recovery);
  // A row that cannot be read must not keep every account from its lease.
  if (recovery.hasFailed) return tx.later(recoverOneByOne, { accounts: [...lastOwners.keys()], beforeMs: tx.nowMs });
  try {
    await recoverTogether(tx, lastOwners);
  } catch (error) {
    recovery.hasFailed = !tx.db.isOutage(error) && !tx.db.isTransient(error);
    throw error;
  }
}

interface GainedAccounts {
  accounts: string[];
  beforeMs: number;
}

const recoverOneByOne = procedure(async (tx, gained: GainedAccounts): Promise<void> => {
  for (const id of (await selectFlights(tx.db)).flatMap(({ ids }) => ids)) tx.later(recoverAlone, { id, ...gained });
});

const recoverAlone = procedure(
  async (tx, { id, accounts, beforeMs }: GainedAccounts & { id: number }): Promise<void> => {
    const [message] = await selectMessages(tx, [id]);
    if (message?.state !== 'sending' || !accounts.includes(accountOf(tx, message))) return;
    const { number: attempt, startedAtMs } = message.history.attempts.at(-1) as Attempt;
    if (startedAtMs < beforeMs) await record.run(tx, [[{ id, attempt, outcome: UNKNOWN }]]);
  },
);

function accountOf({ session }: Transaction, { stream }: Message): string {
  return session.accountOf(session.streams.get(stream).number);
}

async function recoverTogether(tx: Transaction, lastOwners: LastOwners): Promise<void> {
  const ownerOf = (message: Message): string | undefined => lastOwners.get(accountOf(tx, message));
  const open = (await selectSending(tx)).filter((message) => lastOwners.has(accountOf(tx, message)));
  if (open.length === 0) return;
  const nodes = new Set(open.map(ownerOf));
  const journals = new Map([...nodes].map((node) => [node, reporterFor(tx, node)]));
  const reports = open.map((message) => journals.get(ownerOf(message))?.(message) as Report);
  await record.run(tx, [reports]);

  const fields = { open: open.length, requeued: reports.filter(({ outcome }) => outcome.kind === 'unsent').length };
  tx.announce({ kind: 'log', level: 'info', message: 'The attempts that were left open have been ended.', fields });
  await alertUnknown(tx, open);
}

function reporterFor(tx: Transaction, node: string | undefined): (message: Message) => Report {
  const journal = node === undefined ? undefined : readJournal<Report>(journalPath(tx.settings.store, node), node);
  const answers = new Map(journal?.answers.map((report) => [`${report.id} ${report.attempt}`, report]));
  // The lock on a store that is not shared proves that its last user is dead.
  const notWritten = tx.db.shared && journal?.writerMayLive ? undefined : journal?.notWritten;
  return ({ id, history }) => {
    const { number: attempt, startedAtMs } = history.attempts.at(-1) as Attempt;
    const cell = notWritten?.get(id);
    const neverLeft = cell?.attempt === attempt && cell.startedAtMs === startedAtMs;
    return answers.get(`${id} ${attempt}`) ?? { id, attempt, outcome: neverLeft ? UNSENT : UNKNOWN };
  };
}

async function alertUnknown(tx: Transaction, recovered: Message[]): Promise<void> {
  const counts = new Map<string, number>();
  const ids = recovered.map(({ id }) => id);
  for (const { state, stream } of await selectMessages(tx, ids)) {
    const { tenant } = tx.session.streams.get(stream);
    if (state === 'unknown') increase(counts, tenant);
  }
  for (const [tenant, count] of counts) {
    const message =
      `fairlane stopped before the provider had answered for ${count} of the messages of ${tenant}. ` +
      'They are unknown until a status comes for them.';
    raiseAlert(tx, [tenant], { kind: 'unknown_after_crash', message, tenant, count });
  }
}
