import { SENT_STATES } from '../../core/campaign-audience.js';
import type { Message } from '../../core/message.js';
import { RecentMap } from '../../core/recent-map.js';
import type { ResultForm } from './results.js';

const GENERATION_BYTES = 16e6;
const GENERATION_MS = 30_000;
/** Apart from its content and metadata. */
const MESSAGE_BYTES = 900;
const METADATA_BYTES = 2000;

/**
 * Messages that the provider took lately, as they are stored. Each is about to get more statuses and events, which then
 * need no read. Only for a store that no other node changes.
 */
export class RecentMessages {
  private readonly entries = new RecentMap<number, [Message, ResultForm]>(GENERATION_BYTES);
  private turnOverAtMs = 0;
  private receiptAtMs = -Infinity;

  get(id: number): [Message, ResultForm] | undefined {
    return this.entries.isEmpty ? undefined : this.entries.get(id);
  }

  /** For every change to a message. */
  update(message: Message, form: ResultForm | undefined, nowMs: number): void {
    const { id, state, content, details } = message;
    if (state !== 'accepted' && SENT_STATES.includes(state)) this.receiptAtMs = nowMs;
    // Where no statuses come, keeping messages would only give the collector work.
    const isWanted = SENT_STATES.includes(state) && nowMs < this.receiptAtMs + GENERATION_MS;
    const bytes = MESSAGE_BYTES + content.length + (details.metadata ? METADATA_BYTES : 0);
    if (form && isWanted && !details.fallback) this.entries.set(id, [message, form], bytes);
    else this.delete(id);
  }

  delete(id: number): void {
    if (!this.entries.isEmpty) this.entries.delete(id);
  }

  /** After a rollback. */
  forget(): void {
    this.entries.clear();
  }

  /** Between transactions. */
  trim(nowMs: number): void {
    if (nowMs < this.turnOverAtMs) return;
    this.entries.turnOver();
    this.turnOverAtMs = nowMs + GENERATION_MS;
  }
}
