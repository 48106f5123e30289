import type { Message } from '../../../core/message.js';
import { MINUTE_MS } from '../../../core/time.js';
import { skip } from '../../../core/transitions.js';
import type { OpenGate } from '../../../dispatch/queries/admission/gate.js';
import type { RowWrite } from '../../../store/database.js';
import { isFreeForm, queuedFreeForm } from '../../../store/messages/free-form.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { merged, type Procedure, procedure, URGENT } from '../../../store/procedure.js';
import { inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { peopleOf } from '../../consent/queries/opt-outs.js';
import { namesInOrder } from './locks.js';
import { inRounds, subjectIn } from './rounds.js';

/** About 5 ms of work. */
const SKIPPED_AT_ONCE = 200;

export const EVERY_TENANT = '';

/** The provider dates an answer from the Business app by its own clock, from which ours may differ. */
export const CLOCK_MARGIN_MS = 5 * MINUTE_MS;

const RECORD: RowWrite = {
  kind: 'insert',
  table: 'takeovers',
  columns: { contact: 'text', number: 'text', tenant: 'text', before_id: 'int', at: 'int' },
  onConflict: `(contact, number, tenant) DO UPDATE SET before_id = excluded.before_id, at = excluded.at
    WHERE excluded.at + ${CLOCK_MARGIN_MS} > takeovers.at`,
};

export interface Takeover {
  tenant: string;
  number: string;
  contact: string;
}

/** `beforeId` is above every message that was queued before the takeover. */
export interface RecordedTakeover extends Takeover {
  beforeId: number;
  atMs: number;
}

export interface Skipped {
  skipped: number;
  /** There may be more: pass this to `skipTakenOver`. */
  rest?: RecordedTakeover;
}

const isBotsReply = (message: Message): boolean => isFreeForm(message) || message.details.replacedContent !== undefined;

function isOn({ tenant, number }: Takeover, stream: { tenant: string; number: string }): boolean {
  return number === stream.number && (tenant === stream.tenant || tenant === EVERY_TENANT);
}

/** The time matters for an answer from the Business app of which we heard late. */
function cameBefore({ beforeId, atMs }: RecordedTakeover, { id, createdAtMs }: Message): boolean {
  return id < beforeId && createdAtMs <= atMs + CLOCK_MARGIN_MS;
}

/** A message that someone has retried since is meant to go. */
function covers(takeover: RecordedTakeover, message: Message): boolean {
  const wasRetried = message.history.changes?.some(([state, atMs]) => state === 'queued' && atMs >= takeover.atMs);
  return cameBefore(takeover, message) && !wasRetried;
}

/**
 * A person takes the conversation over, so what the tenant's bot has queued there must not follow. The record stops
 * a reply that is in flight and comes back, and those of a long backlog that are still to be rewritten.
 */
export async function takeOver(tx: Transaction, takeover: Takeover, atMs = tx.nowMs): Promise<Skipped> {
  const { contact, number, tenant } = takeover;
  const [beforeId = 0] = await tx.db.nextIds('messages', 1);
  await tx.db.write(RECORD, [[contact, number, tenant, beforeId, atMs]]);
  return skipSome(tx, { contact, number, tenant, beforeId, atMs });
}

async function skipSome(tx: Transaction, takeover: RecordedTakeover): Promise<Skipped> {
  const { contact, number, beforeId } = takeover;
  const [names = []] = await peopleOf(tx, number, [contact]);
  const queued = await queuedFreeForm(tx, names, (stream) => isOn(takeover, stream), SKIPPED_AT_ONCE);
  const ids = queued.filter((id) => id < beforeId);
  const messages = await MessageSet.byIds(tx, ids);
  const isCovered = (message: Message): boolean => message.state === 'queued' && cameBefore(takeover, message);
  const skipped = messages.all().filter(isCovered).length;
  await messages.apply((message) => (isCovered(message) ? skip(message, 'taken_over', tx.nowMs) : message));
  return ids.length < SKIPPED_AT_ONCE || skipped === 0 ? { skipped } : { skipped, rest: takeover };
}

export const takeover = merged(
  (tx, all: Takeover[]) =>
    inRounds(
      tx,
      all,
      (each) => subjectIn(tx, each),
      (each) => takeOver(tx, each),
    ),
  { ...URGENT, size: () => 4, contacts: (input) => namesInOrder(input, 'takeover') },
);
export const skipTakenOver = procedure(skipSome, {
  background: true,
});

/** For a takeover that no caller waits for. */
export const skipTheRest: Procedure<RecordedTakeover, void> = procedure(
  async (tx, takeover: RecordedTakeover) => {
    const { rest } = await skipSome(tx, takeover);
    if (rest) tx.later(skipTheRest, rest);
  },
  { background: true },
);

export const takeovers: OpenGate = async (tx, candidates) => {
  const contacts = candidates.flatMap(({ message, aliases }) => (isBotsReply(message) ? aliases : []));
  if (contacts.length === 0) return undefined;
  const recorded = await tx.db.all<RecordedTakeover>(sql`SELECT contact, number, tenant,
    before_id AS "beforeId", at AS "atMs" FROM takeovers WHERE contact ${inTexts(contacts)}`);
  return {
    check({ message, stream, aliases }) {
      const applies = (each: RecordedTakeover): boolean =>
        isOn(each, stream) && aliases.includes(each.contact) && covers(each, message);
      return isBotsReply(message) && recorded.some(applies) ? { kind: 'skip', reason: 'taken_over' } : undefined;
    },
  };
};
