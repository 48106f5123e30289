import { THROTTLING } from './errors.js';
import { SlidingSecond } from './time.js';

// biome-ignore lint/suspicious/noExplicitAny: whatever JSON the client sent, for tests to reach into freely
export type Json = Record<string, any>;

export interface LedgerEntry {
  /** When the whole request had arrived: `performance.timeOrigin + performance.now()`. */
  atMs: number;
  phoneNumberId: string;
  endpoint: 'messages' | 'marketing_messages';
  /** As addressed, in `to` or `recipient`. */
  to: string;
  body: Json;
  token: string;
  callbackData: string | undefined;
  wamid?: string;
  /** The code in the HTTP reply. */
  errorCode?: number;
  /** The code of the `failed` status that follows a 200. */
  lateErrorCode?: number;
}

export interface Upload {
  id: string;
  atMs: number;
  phoneNumberId: string;
  token: string;
  mimeType: string;
  filename: string;
  bytes: number;
  sha256: string;
}

/** A Graph call other than a send. */
export interface OtherCall {
  atMs: number;
  method: string;
  /** With the query. */
  path: string;
  token: string;
}

const NO_COUNTS = {
  requests: 0,
  accepted: 0,
  refused: 0,
  throttled: 0,
  receipts: 0,
  uploads: 0,
  webhooksPosted: 0,
  webhooksAcknowledged: 0,
  webhooksDropped: 0,
};

export type Counts = typeof NO_COUNTS;

/** What arrived, and what became of it. */
export class Ledger {
  keepsEntries = true;
  readonly requests: LedgerEntry[] = [];
  readonly accepted: LedgerEntry[] = [];
  readonly receipts: LedgerEntry[] = [];
  readonly uploads: Upload[] = [];
  readonly calls: OtherCall[] = [];
  readonly counts: Counts = { ...NO_COUNTS };
  readonly #traffic = new Map<string, { recent: SlidingSecond; busiest: number }>();

  noteArrival(entry: LedgerEntry): void {
    this.#note('requests', this.requests, entry);
    const traffic = this.#traffic.get(entry.phoneNumberId) ?? { recent: new SlidingSecond(), busiest: 0 };
    this.#traffic.set(entry.phoneNumberId, traffic);
    traffic.recent.add(entry.atMs);
    traffic.busiest = Math.max(traffic.busiest, traffic.recent.countAt(entry.atMs));
  }

  noteAccepted(entry: LedgerEntry): void {
    this.#note('accepted', this.accepted, entry);
  }

  noteRefused(entry: LedgerEntry, code: number): void {
    entry.errorCode = code;
    this.counts.refused++;
    if (THROTTLING.has(code)) this.counts.throttled++;
  }

  noteReceipt(entry: LedgerEntry): void {
    this.#note('receipts', this.receipts, entry);
  }

  noteUpload(upload: Upload): void {
    this.#note('uploads', this.uploads, upload);
  }

  noteCall(call: OtherCall): void {
    if (this.keepsEntries) this.calls.push(call);
  }

  busiestSecond(phoneNumberId: string): number {
    return this.#traffic.get(phoneNumberId)?.busiest ?? 0;
  }

  busiestSeconds(): Record<string, number> {
    return Object.fromEntries([...this.#traffic].map(([id, { busiest }]) => [id, busiest]));
  }

  /** Empties in place, since tests keep references to the lists. */
  clear(): void {
    for (const list of [this.requests, this.accepted, this.receipts, this.uploads, this.calls]) list.length = 0;
    Object.assign(this.counts, NO_COUNTS);
    this.#traffic.clear();
  }

  #note<Item>(count: keyof Counts, list: Item[], item: Item): void {
    this.counts[count]++;
    if (this.keepsEntries) list.push(item);
  }
}
