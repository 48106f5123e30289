import { hasArrivedOrNever, holdsLock, receiveLock, withLock } from '../../core/conversation-order.js';
import { endingOf } from '../../core/ending.js';
import { isOpen, type Message, NO_HISTORY } from '../../core/message.js';
import { forgetReply, wake } from '../../core/transitions.js';
import type { Database } from '../database.js';
import { FOR_UPDATE, inInts, sql } from '../sql.js';
import type { Transaction } from '../transaction.js';
import { addFreeForm, removeFreeForm } from './free-form.js';
import { addToQueue, movesInQueue, removeFromQueue } from './queue.js';
import { type ResultForm, ResultWrites } from './results.js';
import { insertMessages, rowDiffers, updateMessages } from './rows.js';
import { firstInConversations, noteBlocks } from './search.js';
import { selectMessages } from './select.js';
import { dropStagedContents } from './staged.js';
import type { StreamRecord } from './streams.js';

/**
 * The messages that one procedure works on, locked. Every change to a message passes through here, which keeps its
 * tables, the counts and the order of conversations in step, and tells the observers.
 */
export class MessageSet {
  private readonly current = new Map<number, Message>();
  private readonly originals = new Map<number, Message>();
  private readonly freedLocks: string[] = [];

  private constructor(
    private readonly tx: Transaction,
    messages: Message[],
    private readonly forms = new Map<number, ResultForm>(),
  ) {
    for (const message of messages) this.current.set(message.id, message);
  }

  /** In order of id. */
  static async byIds(tx: Transaction, ids: number[]): Promise<MessageSet> {
    const arrivals = tx.urgent.withIds(ids);
    if (arrivals) return new MessageSet(tx, arrivals);
    const forms = new Map<number, ResultForm>();
    const [, messages] = await Promise.all([lockRows(tx, ids), selectMessages(tx, ids, forms)]);
    return new MessageSet(tx, messages, forms);
  }

  /**
   * For messages whose outcomes are about to be stored. Most are still in memory, and are not read:
   * if another transaction has changed one, the two results collide, and the transaction is run again with a read.
   */
  static async inFlight(tx: Transaction, ids: number[]): Promise<MessageSet> {
    const { openAttempts, streams } = tx.session;
    const cached: Message[] = [];
    const missing: number[] = [];
    for (const id of ids) {
      const message = openAttempts.cached(id);
      if (message && streams.has(message.stream)) cached.push(message);
      else missing.push(id);
    }
    // Urgent conversations go on over another connection, which must not find one half ended.
    const urgent = cached.filter(({ stream }) => streams.get(stream).lane !== 'bulk').map(({ id }) => id);
    if (urgent.length > 0) tx.whenRead(lockRows(tx, urgent), () => {});
    const set = await MessageSet.byIds(tx, missing);
    for (const message of cached) set.current.set(message.id, message);
    return set;
  }

  get size(): number {
    return this.current.size;
  }

  get(id: number): Message | undefined {
    return this.current.get(id);
  }

  all(): Message[] {
    return [...this.current.values()];
  }

  streamOf(message: Message): StreamRecord {
    return this.tx.session.streams.get(message.stream);
  }

  put(message: Message): void {
    const before = this.current.get(message.id) as Message;
    if (message === before) return;
    if (!this.originals.has(message.id)) this.originals.set(message.id, before);
    const after = withLock(before, message);
    if (holdsLock(before) && after.lock === null) this.freedLocks.push(before.lock as string);
    this.current.set(message.id, after);
    for (const observe of this.tx.session.observers) observe(this.tx, before, message);
  }

  /** Changes every message, and saves. */
  async apply(change: (message: Message) => Message): Promise<void> {
    for (const message of this.all()) this.put(change(message));
    await this.save();
  }

  async save(): Promise<void> {
    const changes = [...this.originals.values()].map((before): Change => [before, this.answerCaller(before)]);
    this.originals.clear();
    if (changes.length === 0) return;
    await saveQueue(this.tx, changes);
    await this.saveProgress(changes);
    await updateMessages(
      this.tx.db,
      changes.filter(([before, after]) => rowDiffers(before, after)).map(([, after]) => after),
    );
    await passLocksOn(this.tx, this.freedLocks.splice(0));
    await wakeThoseAwaiting(this.tx, changes);
  }

  private async saveProgress(changes: Change[]): Promise<void> {
    const { tx, forms } = this;
    const results = new ResultWrites();
    const begun: Message[] = [];
    for (const [before, after] of changes) {
      leave(tx, before);
      if (enter(tx, after).lane !== 'bulk' && after.state === 'queued') tx.urgent.mustRead(after.stream);
      const begins = before.state === 'queued' && after.state === 'sending';
      if (begins) begun.push(after);
      else tx.session.openAttempts.uncache(after.id);
      if (!(begins && isWhollyInFlight(before, after)) || forms.has(after.id))
        forms.set(after.id, results.add(after, forms.get(after.id)));
      if (!tx.db.shared) tx.session.recent.update(after, forms.get(after.id), tx.nowMs);
    }
    await results.write(tx.db);
    if (begun.length > 0) await tx.session.openAttempts.begin(tx, begun, (id) => forms.has(id));
  }

  /** Returns the message to store. The provider's reply is written down only for a Graph caller on another node. */
  private answerCaller(before: Message): Message {
    const after = this.current.get(before.id) as Message;
    if (!before.details.caller || !isOpen(before.state) || isOpen(after.state)) return after;
    const isHere = after.details.caller?.node === this.tx.session.node;
    this.tx.announce({ kind: 'answered', id: after.id, ending: isHere ? endingOf(after) : undefined });
    if (isHere) this.current.set(after.id, forgetReply(after));
    return this.current.get(after.id) as Message;
  }
}

type Change = [before: Message, after: Message];

/** Whether the row in `flights` says all that there is to say of a message that has just begun. */
function isWhollyInFlight(before: Message, after: Message): boolean {
  return (
    before.history === NO_HISTORY &&
    after.lock === null &&
    Object.values(after.history).filter((part) => part !== undefined).length === 1
  );
}

async function saveQueue({ db, urgent }: Transaction, changes: Change[]): Promise<void> {
  const left: Message[] = [];
  const joined: Message[] = [];
  for (const [before, after] of changes) {
    if (before.state === after.state && !movesInQueue(before, after)) continue;
    if (before.state === 'queued' && !urgent.unlisted.delete(before.id)) left.push(before);
    if (after.state === 'queued') joined.push(after);
  }
  await unlist(db, left);
  await list(db, joined);
}

async function list(db: Database, queued: Message[]): Promise<void> {
  if (queued.length === 0) return;
  await addToQueue(db, queued);
  await addFreeForm(db, queued);
}

async function unlist(db: Database, queued: Message[]): Promise<void> {
  if (queued.length === 0) return;
  await removeFromQueue(db, queued);
  await removeFreeForm(db, queued);
}

/** Before anything reads the queue, and before the commit. */
export function listUrgentArrivals({ db, urgent }: Transaction): Promise<void> {
  const arrivals = [...urgent.unlisted.values()];
  urgent.unlisted.clear();
  return list(db, arrivals);
}

function leave(tx: Transaction, message: Message): void {
  const stream = tx.session.streams.get(message.stream);
  tx.counts.add(stream, message, -1);
  if (stream.lane !== 'bulk' && message.state === 'queued') tx.urgent.mustRead(stream.id);
}

function enter(tx: Transaction, message: Message): StreamRecord {
  const stream = tx.session.streams.get(message.stream);
  tx.counts.add(stream, message, 1);
  if (message.state === 'queued') tx.ready.set(stream.id, stream);
  return stream;
}

async function lockRows({ db }: Transaction, ids: number[]): Promise<void> {
  if (db.shared && ids.length > 0)
    await db.tuples(
      sql`SELECT COUNT(*) FROM (SELECT 1 FROM messages WHERE id ${inInts(ids)} ORDER BY id ${FOR_UPDATE}) AS locked`,
    );
}

/** As `firstInConversations`, but none of them can end before this transaction does. */
export async function lockFirsts(tx: Transaction, locks: string[]): Promise<Map<string, number>> {
  const firsts = await firstInConversations(tx.db, locks);
  if (!tx.db.shared) return firsts;
  const locked = await MessageSet.byIds(tx, [...firsts.values()]);
  const ended = [...firsts].filter(([lock, id]) => (locked.get(id) ?? { lock }).lock !== lock).map(([lock]) => lock);
  if (ended.length === 0) return firsts;
  for (const lock of ended) firsts.delete(lock);
  return new Map([...firsts, ...(await lockFirsts(tx, ended))]);
}

async function passLocksOn(tx: Transaction, locks: string[]): Promise<void> {
  if (locks.length === 0) return;
  const firsts = await MessageSet.byIds(tx, [...(await lockFirsts(tx, locks)).values()]);
  await firsts.apply((message) => receiveLock(message, tx.nowMs));
}

async function wakeThoseAwaiting(tx: Transaction, changes: Change[]): Promise<void> {
  const arrived = changes.filter(
    ([before, after]) => after.history.awaitedBy && hasArrivedOrNever(after) && !hasArrivedOrNever(before),
  );
  if (arrived.length === 0) return;
  const awaiting = await MessageSet.byIds(
    tx,
    arrived.map(([, after]) => after.history.awaitedBy as number),
  );
  await awaiting.apply((each) => (each.place === 0 && each.reason === 'conversation' ? wake(each, tx.nowMs) : each));
}

/** For new messages, which are queued and have no history. */
export async function addMessages(tx: Transaction, messages: Message[]): Promise<void> {
  await insertMessages(tx.db, messages);
  await noteBlocks(tx, messages);
  await list(
    tx.db,
    messages.filter(({ id }) => !tx.urgent.unlisted.has(id)),
  );
  for (const message of messages) {
    enter(tx, message);
    for (const observe of tx.session.observers) observe(tx, undefined, message);
  }
}

/** For those that no request or conversation is waiting on. Get them through a `MessageSet`, which locks them. */
export async function removeMessages(tx: Transaction, messages: Message[]): Promise<void> {
  if (messages.length === 0) return;
  for (const message of messages) {
    leave(tx, message);
    tx.session.recent.delete(message.id);
  }
  await unlist(
    tx.db,
    messages.filter(({ state }) => state === 'queued'),
  );
  const ids = messages.map(({ id }) => id);
  await tx.db.run(sql`DELETE FROM results WHERE id ${inInts(ids)}`);
  await tx.db.run(sql`DELETE FROM messages WHERE id ${inInts(ids)}`);
  await dropStagedContents(tx.db, ids);
}
