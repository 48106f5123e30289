import { type Block, startOf } from '../../core/campaign.js';
import { formatCallbackData } from '../../core/ids.js';
import { type Attempt, addressOf, type Message } from '../../core/message.js';
import * as transitions from '../../core/transitions.js';
import { campaignsOf } from '../../features/campaigns/queries/records.js';
import { People } from '../../features/conversations/queries/people.js';
import { attachments } from '../../features/media/queries/attachments.js';
import { pauses } from '../../features/pauses/queries/gate.js';
import { MessageSet } from '../../store/messages/message-set.js';
import { merged } from '../../store/procedure.js';
import type { Transaction } from '../../store/transaction.js';
import { requestBody } from '../../whatsapp/request.js';
import { afterDelivered } from './admission/after-delivered.js';
import { dailyLimit } from './admission/daily-limit.js';
import { callers, deadlines, optOuts, pairLimit } from './admission/fate.js';
import { type Candidate, contentOf, type Gate, type OpenGate, type Verdict } from './admission/gate.js';
import { conversationOrder } from './admission/order.js';
import { templateHolds } from './admission/template-holds.js';
import { stillOwned } from './owned.js';

/** All that can keep a chosen message from leaving, in the order in which it is checked. */
const GATES: OpenGate[] = [
  deadlines,
  callers,
  pauses,
  optOuts,
  conversationOrder,
  afterDelivered,
  templateHolds,
  attachments,
  dailyLimit,
  pairLimit,
];

export interface Choice extends Pick<Attempt, 'why' | 'waitedFor'> {
  id: number;
  stream: number;
}

export interface Begun {
  attempt: number;
  /** Since it fell due. */
  waitMs: number;
  to: string;
  body: string;
  marketing: boolean;
  /** A caller wants the provider's own reply. */
  keepReply: boolean;
}

/** For each choice: the request to make, the reason why its whole stream must wait, or nothing. */
export type Admission = Begun | { block: Block } | undefined;

/** Records an attempt for each of the scheduler's choices that may still go. A request leaves only after this commit. */
export const begin = merged(
  async (tx, batches: Choice[][]): Promise<Admission[][]> => {
    const choices = batches.flat();
    const messages = await MessageSet.byIds(
      tx,
      choices.map(({ id }) => id),
    );
    const candidates = await candidatesAmong(tx, messages, choices);
    const all = [...candidates.values()];
    const gates = (await Promise.all(GATES.map((open) => open(tx, all)))).filter((gate) => gate !== undefined);

    const admissions = choices.map((choice): Admission => {
      const candidate = candidates.get(choice);
      if (!candidate) return undefined;
      const verdict = judge(gates, candidate);
      if (verdict?.kind === 'block') return { block: verdict.block };
      if (verdict) return void messages.put(turnAway(candidate.message, verdict, tx.nowMs));
      for (const gate of gates) gate.admit?.(candidate);
      const message = transitions.begin(
        candidate.message,
        candidate.probes ? { ...choice, why: 'probe' } : choice,
        tx.nowMs,
      );
      messages.put(message);
      return requestFor(tx, message, candidate);
    });
    await messages.save();
    for (const gate of gates) await gate.save?.();
    return batches.map(({ length }) => admissions.splice(0, length));
  },
  // If an earlier batch failed, a later one would overtake it within its conversations.
  { inSequence: true },
);

async function candidatesAmong(
  tx: Transaction,
  messages: MessageSet,
  choices: Choice[],
): Promise<Map<Choice, Candidate>> {
  const all = messages.all();
  const streams = [...new Set(all.map((message) => messages.streamOf(message)))];
  // Asked together, they take one round trip to a server.
  const [owned, campaigns, people] = await Promise.all([
    stillOwned(
      tx,
      streams.map(({ number }) => tx.session.accountOf(number)),
    ),
    campaignsOf(tx, streams),
    People.load(
      tx,
      all.map(({ contact }) => contact),
    ),
  ]);

  const candidates = new Map<Choice, Candidate>();
  for (const choice of choices) {
    const message = messages.get(choice.id);
    if (message?.state !== 'queued' || message.stream !== choice.stream || message.dueAtMs > tx.nowMs) continue;
    const stream = messages.streamOf(message);
    const number = tx.settings.numbers.get(stream.number);
    if (!number || !owned.has(number.account)) continue;
    const campaign = campaigns.get(stream.campaign);
    const aliases = people.aliasesOf(number.account, message.contact);
    candidates.set(choice, {
      message,
      stream,
      number,
      campaign,
      aliases,
      content: contentOf(message, campaign),
      probes: false,
    });
  }
  return candidates;
}

function judge(gates: Gate[], candidate: Candidate): Verdict | undefined {
  for (const gate of gates) {
    const verdict = gate.check(candidate);
    if (verdict) return verdict;
  }
  return undefined;
}

function turnAway(message: Message, verdict: Exclude<Verdict, { kind: 'block' }>, nowMs: number): Message {
  switch (verdict.kind) {
    case 'skip':
      return transitions.skip(message, verdict.reason, nowMs);
    case 'fail':
      return transitions.fail(message, verdict.reason, nowMs);
    case 'postpone':
      return transitions.postpone(message, verdict.reason, verdict.untilMs, nowMs);
  }
}

function requestFor(tx: Transaction, message: Message, candidate: Candidate): Begun {
  const { number, campaign, content } = candidate;
  const waitMs = Math.max(0, tx.nowMs - Math.max(candidate.message.dueAtMs, startOf(campaign)));
  const attempt = (message.history.attempts.at(-1) as Attempt).number;
  const to = addressOf(message.contact);
  const callbackData = formatCallbackData(tx.session.installation, message.id, attempt);
  const { caller } = message.details;
  const marketing = campaign ? tx.settings.accounts.get(number.account)?.marketingEndpoint : caller?.marketing;
  const body = requestBody(to, content, callbackData, number.messagingAccountId);
  return { attempt, waitMs, to, body, marketing: marketing === true, keepReply: caller !== undefined };
}
