import { lockOf, takeLock, waitForLock } from '../../../core/conversation-order.js';
import type { Message } from '../../../core/message.js';
import { People } from '../../../features/conversations/queries/people.js';
import { lockFirsts, MessageSet } from '../../../store/messages/message-set.js';
import { readQueue } from '../../../store/messages/queue.js';
import { hasWrittenLocks } from '../../../store/messages/search.js';
import { type Procedure, procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';

/** About 5 ms of work. */
const PARKED_AT_ONCE = 300;

/** A message, and the names of its recipient. A lock may have been taken under any of them. */
interface Addressed {
  message: Message;
  aliases: string[];
}

/** The conversation locks that bear on one batch of messages. The rules are in `core/conversation-order.ts`. */
export class ConversationLocks {
  /** By stream and contact. A number is the id of a holder that has not written its lock down. */
  private readonly held = new Map<number, Map<string, number | 'written'>>();
  private readonly toWrite = new Map<number, string>();
  readonly parkedIn = new Set<number>();

  private constructor(private readonly tx: Transaction) {}

  static async load(tx: Transaction, batch: Addressed[]): Promise<ConversationLocks> {
    const locks = new ConversationLocks(tx);
    const wanting = batch.filter(({ message }) => needsLock(message));
    if (wanting.length === 0) return locks;

    const sending: number[] = [];
    for (const { message, aliases } of wanting) {
      for (const alias of aliases) {
        const id = tx.session.openAttempts.sendingTo(message.stream, alias);
        if (id !== undefined) sending.push(id);
      }
    }
    // Locked first, so that a holder which another transaction puts back meanwhile is found under its written lock.
    const [holders, anyWritten] = await Promise.all([MessageSet.byIds(tx, sending), hasWrittenLocks(tx.db)]);
    for (const { id, state, stream, contact, lock } of holders.all()) {
      if (state === 'sending' && lock === null && contact !== '') locks.hold(stream, contact, id);
    }
    if (!anyWritten) return locks;
    const names = wanting.flatMap(({ message, aliases }) => aliases.map((alias) => [message.stream, alias] as const));
    const written = await lockFirsts(
      tx,
      names.map((name) => lockOf(...name)),
    );
    for (const [stream, alias] of names) if (written.has(lockOf(stream, alias))) locks.hold(stream, alias, 'written');
    return locks;
  }

  /** Returns the message as it must wait, if another holds its conversation. */
  park({ message, aliases }: Addressed): Message | undefined {
    const held = needsLock(message) ? this.held.get(message.stream) : undefined;
    const alias = held && aliases.find((each) => held.has(each));
    if (!held || alias === undefined) return undefined;
    const lock = lockOf(message.stream, alias);
    const holder = held.get(alias);
    if (typeof holder === 'number') this.toWrite.set(holder, lock);
    this.parkedIn.add(message.stream);
    return waitForLock(message, lock, this.tx.nowMs);
  }

  /** For a message that was not parked, and has been begun or put off. Returns it as it is to be stored. */
  take(message: Message, aliases: string[]): Message {
    if (!needsLock(message)) return message;
    const contact = aliases[0] as string;
    this.hold(message.stream, contact, message.state === 'sending' ? message.id : 'written');
    return message.state === 'sending' ? message : takeLock(message, lockOf(message.stream, contact));
  }

  /** After the batch has been saved. */
  async save(): Promise<void> {
    if (this.parkedIn.size === 0) return;
    const holders = await MessageSet.byIds(this.tx, [...this.toWrite.keys()]);
    await holders.apply((holder) => takeLock(holder, this.toWrite.get(holder.id) as string));
    for (const stream of this.parkedIn) this.tx.later(parkAhead, stream);
  }

  private hold(stream: number, contact: string, holder: number | 'written'): void {
    if (!this.held.has(stream)) this.held.set(stream, new Map());
    this.held.get(stream)?.set(contact, holder);
  }
}

const needsLock = ({ laneReason, lock }: Message): boolean => laneReason !== 'campaign' && lock === null;

/**
 * Parks what waits for a lock before the scheduler gets to it. Otherwise a long run of messages to one person would be
 * found one turn at a time, and would hold up the rest of their stream.
 */
const parkAhead: Procedure<number, void> = procedure(
  async (tx, streamId: number) => {
    await tx.session.streams.load(tx.db, [streamId]);
    if (!tx.session.streams.has(streamId)) return;
    const stream = tx.session.streams.get(streamId);
    if (!tx.session.owns(stream.number)) return;
    const due = (await readQueue(tx.db, streamId, PARKED_AT_ONCE)).filter(({ dueAtMs }) => dueAtMs <= tx.nowMs);
    const messages = await MessageSet.byIds(
      tx,
      due.map(({ id }) => id),
    );
    const queued = messages.all().filter(({ state, stream }) => state === 'queued' && stream === streamId);
    const people = await People.load(
      tx,
      queued.map(({ contact }) => contact),
    );
    const account = tx.session.accountOf(stream.number);
    const batch = queued.map((message) => ({ message, aliases: people.namesOf(account, message.contact) }));
    const locks = await ConversationLocks.load(tx, batch);
    for (const each of batch) messages.put(locks.park(each) ?? each.message);
    await messages.save();
    await locks.save();
    if (locks.parkedIn.size > 0) tx.announce({ kind: 'changed', key: stream });
  },
  { background: true },
);
