import { endingOf } from '../../core/ending.js';
import { isOpen, type Message } from '../../core/message.js';
import { forgetReply, wake } from '../../core/transitions.js';
import type { Param } from '../database.js';
import type { Transaction } from '../transaction.js';
import { firstInLines, insertRows, selectMessages, updateRows } from './rows.js';
import type { StreamRecord } from './streams.js';
import { lineOf } from './unwritten-lines.js';

/**
 * The messages that one operation works on, locked. Every change to a message passes through here, which keeps the
 * counts, the events and the order of conversations in step with it.
 */
export class MessageSet {
  private readonly current = new Map<number, Message>();
  private readonly originals = new Map<number, Message>();
  private readonly freedLines: string[] = [];

  private constructor(
    private readonly tx: Transaction,
    messages: Message[],
  ) {
    for (const message of messages) this.current.set(message.id, message);
  }

  static async byIds(tx: Transaction, ids: number[]): Promise<MessageSet> {
    const { inFlight, streams } = tx.session;
    const known = ids.map((id) => inFlight.get(id));
    if (known.every((message) => message && streams.has(message.stream))) return new MessageSet(tx, known as Message[]);
    return MessageSet.where(tx, 'WHERE id IN :ints ORDER BY id', ids);
  }

  /** `clause` follows `FROM messages`. */
  static async where(tx: Transaction, clause: string, ...params: Param[]): Promise<MessageSet> {
    return new MessageSet(tx, await selectMessages(tx, `${clause} FOR UPDATE`, ...params));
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
    const after = withLine(before, message);
    // It may have taken its line only just now, in the change that also ends it.
    const { line, place } = message.line === null ? before : message;
    if (line !== null && place === 0 && after.line === null) this.freedLines.push(line);
    this.current.set(message.id, after);
    for (const observe of this.tx.session.observers) observe(this.tx, before, message);
  }

  /** Changes every message, and saves. */
  async apply(change: (message: Message) => Message): Promise<void> {
    for (const message of this.all()) this.put(change(message));
    await this.save();
  }

  async save(): Promise<void> {
    const { tx } = this;
    const changes: [Message, Message][] = [];
    const awaiting: number[] = [];
    for (const [id, before] of this.originals) {
      const changed = this.current.get(id) as Message;
      const isAwaited = before.details.caller && isOpen(before.state) && !isOpen(changed.state);
      const after = isAwaited ? answerCaller(tx, changed) : changed;
      if (after !== changed) this.current.set(id, after);
      changes.push([before, after]);
      if (after.state === 'sending' && !tx.db.shared) tx.session.inFlight.set(id, after);
      else tx.session.inFlight.delete(id);
      tx.counts.add(this.streamOf(before), before, -1);
      enter(tx, after);
      if (after.history.awaitedBy && hasArrivedOrNever(after) && !hasArrivedOrNever(before))
        awaiting.push(after.history.awaitedBy);
    }
    this.originals.clear();
    await updateRows(tx, changes);
    if (this.freedLines.length > 0) await advanceLines(tx, this.freedLines.splice(0));
    if (awaiting.length > 0)
      await (await MessageSet.byIds(tx, awaiting)).apply((each) =>
        each.place === 0 && each.reason === 'conversation' ? wake(each, tx.nowMs) : each,
      );
  }
}

/** `keys` holds the idempotency keys, by message id. */
export async function addMessages(tx: Transaction, messages: Message[], keys: ReadonlyMap<number, string> = new Map()) {
  await insertRows(tx, messages, keys);
  for (const message of messages) {
    enter(tx, message);
    for (const observe of tx.session.observers) observe(tx, undefined, message);
  }
}

/** For those that no request or conversation is waiting on. */
export async function removeMessages(tx: Transaction, messages: Message[]): Promise<void> {
  for (const message of messages) tx.counts.add(tx.session.streams.get(message.stream), message, -1);
  await tx.db.run(
    'DELETE FROM messages WHERE id IN :ints',
    messages.map(({ id }) => id),
  );
}

/** A message leaves its line when it ends or changes lane. One that comes back from its flight keeps it, in writing. */
function withLine(before: Message, after: Message): Message {
  if (after.line !== null)
    return isOpen(after.state) && after.stream === before.stream ? after : { ...after, line: null, place: 0 };
  const comesBack = before.state === 'sending' && after.state === 'queued' && after.laneReason !== 'campaign';
  return comesBack ? { ...after, line: lineOf(after.stream, after.contact) } : after;
}

/** What `after: "delivered"` waits for. */
export function hasArrivedOrNever({ state }: Message): boolean {
  return state === 'delivered' || state === 'read' || state === 'failed' || state === 'skipped';
}

/** Returns the message to store. The provider's reply is written down only for a caller on another node. */
function answerCaller(tx: Transaction, message: Message): Message {
  const isHere = message.details.caller?.node === tx.session.node;
  tx.announce({ kind: 'answered', id: message.id, ending: isHere ? endingOf(message) : undefined });
  return isHere ? forgetReply(message) : message;
}

function enter(tx: Transaction, message: Message): void {
  const stream = tx.session.streams.get(message.stream);
  tx.counts.add(stream, message, 1);
  if (message.state === 'queued') tx.ready.set(stream.id, stream);
}

/** Hands each conversation to the first message that waits in it. */
async function advanceLines(tx: Transaction, lines: string[]): Promise<void> {
  const waiting = await MessageSet.byIds(tx, [...(await firstInLines(tx, lines)).values()]);
  await waiting.apply((message) => (message.place === 0 ? message : { ...wake(message, tx.nowMs), place: 0 }));
}
