import type { Verdict } from '../../core/admission/verdict.js';
import { type Block, type Campaign, startOf } from '../../core/campaign.js';
import { formatCallbackData } from '../../core/ids.js';
import { type Attempt, addressOf, INVALID_MESSAGE, type Message } from '../../core/message.js';
import * as transitions from '../../core/transitions.js';
import { campaignsOf } from '../../features/campaigns/queries/records.js';
import { People } from '../../features/conversations/queries/people.js';
import { takeovers } from '../../features/conversations/queries/takeovers.js';
import type { MessageSet } from '../../store/messages/message-set.js';
import { itemwise } from '../../store/procedure.js';
import type { Transaction } from '../../store/transaction.js';
import { type AttemptName, markNotWritten } from '../../transport/journal.js';
import { requestBody } from '../../whatsapp/request.js';
import { type Candidate, contentOf, type Gate } from './admission/gate.js';
import { openGates } from './admission/index.js';
import { ConversationLocks } from './admission/order.js';
import { pairLimit } from './admission/pair-limit.js';
import { logFault, SET_ASIDE } from './faulty-messages.js';
import { BY_URGENCY } from './heads.js';
import { stillOwned } from './nodes.js';

export interface Choice extends Pick<Attempt, 'why' | 'waitedFor'> {
  id: number;
  stream: number;
  isUrgent?: true;
  /** The attempt journal's file descriptor. */
  journal: number | undefined;
}

export interface Begun {
  attempt: number;
  startedAtMs: number;
  /** Since it fell due. */
  waitMs: number;
  to: string;
  body: string;
  marketing: boolean;
  /** A caller wants the provider's own reply. */
  keepReply: boolean;
  /** Its place in the attempt journal. */
  cell: number;
}

/** For each choice: the request to make, the reason why its whole stream must wait, or nothing. */
export type Admission = Begun | { block: Block } | undefined;

/** Records an attempt for each of the scheduler's choices that may still go. A request leaves only after this commit. */
export const begin = itemwise<Choice, Admission>(
  async (tx, choices: Choice[]): Promise<Admission[]> => {
    const messages = await People.withMessages(
      tx,
      choices.map(({ id }) => id),
    );
    const candidates = await candidatesAmong(tx, messages, choices);
    const all = candidates.filter((each) => each !== undefined);
    const [owned, locks, takenOver, gates, pairs] = await Promise.all([
      stillOwned(tx, [...new Set(all.map(({ number }) => number.account))]),
      ConversationLocks.load(tx, all),
      takeovers(tx, all),
      openGates(tx, all),
      pairLimit(tx, all),
    ]);
    const batch = new Batch(
      tx,
      messages,
      locks,
      [takenOver, ...gates, pairs].filter((gate) => gate !== undefined),
    );
    const admissions = candidates.map((candidate, index) =>
      candidate && owned.has(candidate.number.account) ? batch.admit(candidate, choices[index] as Choice) : undefined,
    );
    await batch.save(choices[0]?.journal);
    return admissions;
  },
  // If an earlier batch failed, a later one would overtake it within its conversations.
  { ...BY_URGENCY, inSequence: true, skipsQueue: true, lastResorts: SET_ASIDE },
);

/** For each choice, its message if that is still queued where the scheduler saw it, and is this node's to send. */
async function candidatesAmong(
  tx: Transaction,
  messages: MessageSet,
  choices: Choice[],
): Promise<(Candidate | undefined)[]> {
  const all = messages.all();
  const streams = [...new Set(all.map((message) => messages.streamOf(message)))];
  // Asked together, they take one round trip to a server.
  const [campaigns, people] = await Promise.all([
    campaignsOf(tx, streams),
    People.load(
      tx,
      all.map(({ contact }) => contact),
    ),
  ]);

  const served = new Set(streams.filter((stream) => tx.session.owns(stream.number) && tx.session.mayUse(stream)));
  const seen = new Set<number>();
  return choices.map((choice) => {
    const message = messages.get(choice.id);
    if (message?.state !== 'queued' || message.stream !== choice.stream || message.dueAtMs > tx.nowMs) return undefined;
    const stream = messages.streamOf(message);
    const number = tx.settings.numbers.get(stream.number);
    if (!number || !served.has(stream) || seen.has(choice.id)) return undefined;
    seen.add(choice.id);
    const campaign = campaigns.get(stream.campaign);
    const content = readContent(tx, message, campaign);
    if (content === undefined) return void messages.put(transitions.fail(message, INVALID_MESSAGE, tx.nowMs));
    const aliases = people.namesOf(number.account, message.contact);
    return { message, stream, number, campaign, aliases, content, probes: false };
  });
}

function readContent(tx: Transaction, message: Message, campaign: Campaign | undefined): string | undefined {
  try {
    if (!message.isDamaged) return contentOf(message, campaign);
  } catch {
    // A parser's error may quote the text, so it is not logged.
  }
  logFault(tx, message.id, 'its stored row is not valid');
  return undefined;
}

class JournalCursor {
  nextCell = 0;
}

class Batch {
  private readonly blocks = new Map<number, Block>();
  private readonly begun: (AttemptName & { cell: number })[] = [];

  constructor(
    private readonly tx: Transaction,
    private readonly messages: MessageSet,
    private readonly locks: ConversationLocks,
    private readonly gates: Gate[],
  ) {}

  admit(candidate: Candidate, choice: Choice): Admission {
    const { tx, messages, locks } = this;
    // Nothing may overtake the message at which its stream was blocked.
    const block = this.blocks.get(choice.stream);
    if (block) return { block };
    const parked = locks.park(candidate);
    if (parked) return void messages.put(parked);
    const verdict = this.judge(candidate);
    if (verdict) return this.turnAway(candidate, verdict);

    for (const gate of this.gates) gate.admit?.(candidate);
    const message = transitions.begin(
      candidate.message,
      candidate.probes ? { ...choice, why: 'probe' } : choice,
      tx.nowMs,
    );
    messages.put(locks.take(message, candidate.aliases));
    const request = requestFor(tx, message, candidate, tx.session.memory(JournalCursor).nextCell++);
    this.begun.push({ id: message.id, attempt: request.attempt, startedAtMs: request.startedAtMs, cell: request.cell });
    return request;
  }

  async save(journal: number | undefined): Promise<void> {
    // Before the commit, so that no committed attempt is without its cell.
    if (this.begun[0] && journal !== undefined) markNotWritten(journal, this.begun[0].cell, this.begun);
    await this.messages.save();
    await this.locks.save();
    for (const gate of this.gates) await gate.save?.();
  }

  private judge(candidate: Candidate): Verdict | undefined {
    for (const gate of this.gates) {
      const verdict = gate.check(candidate);
      if (verdict) return verdict;
    }
    return undefined;
  }

  private turnAway({ message, aliases }: Candidate, verdict: Verdict): Admission {
    const { messages, tx } = this;
    switch (verdict.kind) {
      case 'block':
        this.blocks.set(message.stream, verdict.block);
        return { block: verdict.block };
      case 'skip':
        return void messages.put(transitions.skip(message, verdict.reason, tx.nowMs));
      case 'fail':
        return void messages.put(transitions.fail(message, verdict.reason, tx.nowMs));
      case 'postpone':
        return void messages.put(
          this.locks.take(transitions.postpone(message, verdict.reason, verdict.untilMs, tx.nowMs), aliases),
        );
    }
  }
}

function requestFor(tx: Transaction, message: Message, candidate: Candidate, cell: number): Begun {
  const { number, campaign, content } = candidate;
  const waitMs = Math.max(0, tx.nowMs - Math.max(candidate.message.dueAtMs, startOf(campaign)));
  const attempt = message.history.attempts.at(-1) as Attempt;
  const to = addressOf(message.contact);
  const callbackData = formatCallbackData(tx.session.installation, message.id, attempt);
  const { caller } = message.details;
  const marketing = campaign ? tx.settings.accounts.get(number.account)?.marketingEndpoint : caller?.marketing;
  return {
    attempt: attempt.number,
    startedAtMs: attempt.startedAtMs,
    waitMs,
    to,
    body: requestBody(to, content, callbackData, number.messagingAccountId),
    marketing: marketing === true,
    keepReply: caller !== undefined,
    cell,
  };
}
