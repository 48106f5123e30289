import { randomBytes } from 'node:crypto';
import { ChurnMap } from '../../core/churn-map.js';
import type { Message } from '../../core/message.js';
import type { Transaction } from '../transaction.js';
import { deleteFlights, type FlightKey, insertFlight } from './flights.js';

interface OpenAttempt {
  id: number;
  number: number;
  stream: number;
  contact: string;
  flight: { key: FlightKey; open: number };
  /** Kept while it has no result, so that its outcome needs no read. */
  message: Message | undefined;
}

/** The attempts that this node has begun, and whose outcomes it has not stored yet. A crash ends them all. */
export class OpenAttempts {
  private readonly byId = new ChurnMap<number, OpenAttempt>();
  /** Outside campaigns, by stream and contact. */
  private readonly byConversation = new Map<number, ChurnMap<string, OpenAttempt>>();
  private readonly prefix = randomBytes(6).toString('base64url');
  private flights = 0;
  private readonly endedFlights: FlightKey[] = [];

  /** `hasResult` says whether the message has a row in `results`. */
  async begin(tx: Transaction, messages: Message[], hasResult: (id: number) => boolean): Promise<void> {
    await this.deleteEndedFlights(tx);
    const key = await insertFlight(tx.db, `${this.prefix}${++this.flights}`, messages);
    const flight = { key, open: messages.length };
    const attempts = messages.map((message): OpenAttempt => {
      const { id, stream, contact, history } = message;
      const number = history.attempts.at(-1)?.number as number;
      const attempt = { id, number, stream, contact, flight, message: hasResult(id) ? undefined : message };
      this.remove(this.byId.get(id));
      this.byId.set(id, attempt);
      if (message.laneReason !== 'campaign') this.conversationsOf(stream).set(contact, attempt);
      return attempt;
    });
    tx.afterRollback.push(() => {
      // The commit may have happened all the same. The row is then all that says so, and is left to the sweep.
      flight.open = Infinity;
      for (const attempt of attempts) this.remove(attempt);
    });
  }

  end(id: number, number: number): void {
    const attempt = this.byId.get(id);
    if (attempt?.number === number) this.remove(attempt);
  }

  cached(id: number): Message | undefined {
    return this.byId.get(id)?.message;
  }

  uncache(id: number): void {
    const attempt = this.byId.get(id);
    if (attempt) attempt.message = undefined;
  }

  /** The message that was last begun to this contact, if its outcome is still to come. */
  sendingTo(stream: number, contact: string): number | undefined {
    return this.byConversation.get(stream)?.get(contact)?.id;
  }

  /** A row that a rollback brings back is left to the sweep. */
  deleteEndedFlights(tx: Transaction): Promise<void> {
    return deleteFlights(tx.db, this.endedFlights.splice(0));
  }

  private conversationsOf(stream: number): ChurnMap<string, OpenAttempt> {
    if (!this.byConversation.has(stream)) this.byConversation.set(stream, new ChurnMap());
    return this.byConversation.get(stream) as ChurnMap<string, OpenAttempt>;
  }

  private remove(attempt: OpenAttempt | undefined): void {
    if (!attempt || this.byId.get(attempt.id) !== attempt) return;
    this.byId.delete(attempt.id);
    const conversations = this.byConversation.get(attempt.stream);
    if (conversations?.get(attempt.contact) === attempt) conversations.delete(attempt.contact);
    if (conversations?.size === 0) this.byConversation.delete(attempt.stream);
    if (--attempt.flight.open === 0) this.endedFlights.push(attempt.flight.key);
  }
}
