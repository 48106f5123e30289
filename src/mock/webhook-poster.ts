import { createHmac } from 'node:crypto';
import PQueue from 'p-queue';
import { Agent, request } from 'undici';
import type { Counts } from './ledger.js';
import type { WebhookOptions } from './options.js';
import type { Timers } from './time.js';

/** Stands in for an HTTP status when no receiver answered, or none is configured. */
export const NO_ANSWER = 0;

const RETRY_DELAYS_MS = [100, 500, 2000, 5000, 15_000, 30_000, 60_000];
const MAX_WAITING_POSTS = 100_000;

interface Batch {
  entries: object[];
  answer: Promise<number>;
  close: () => void;
}

/** Signs webhooks and posts them until they get a 200. Each call resolves with the status of the first try. */
export class WebhookPoster {
  readonly #agent = new Agent();
  readonly #queue = new PQueue();
  readonly #counts: Counts;
  readonly #timers: Timers;
  #options: WebhookOptions | undefined;
  #batch: Batch | undefined;

  constructor(counts: Counts, timers: Timers) {
    this.#counts = counts;
    this.#timers = timers;
  }

  configure(options: WebhookOptions | undefined): void {
    this.#options = options;
    this.#queue.concurrency = options?.concurrency ?? 32;
  }

  /** Updates made in one turn of the event loop share a POST, up to `perPost` of them. */
  postEntry(entry: object): Promise<number> {
    const batch = this.#batch ?? this.#openBatch();
    if (batch.entries.push(entry) >= (this.#options?.perPost ?? 1)) batch.close();
    else if (batch.entries.length === 1) setImmediate(batch.close);
    return batch.answer;
  }

  /** A string goes out as it is, so that a test can sign something malformed. */
  post(envelope: object | string): Promise<number> {
    return this.#deliver(typeof envelope === 'string' ? envelope : this.#serialise(envelope), 0);
  }

  async stop(): Promise<void> {
    this.#options = undefined;
    await this.#agent.destroy();
    await this.#queue.onIdle();
  }

  #openBatch(): Batch {
    const batch = { entries: [] as object[] } as Batch;
    batch.answer = new Promise((resolve) => {
      batch.close = () => {
        if (this.#batch !== batch) return;
        this.#batch = undefined;
        resolve(this.post({ object: 'whatsapp_business_account', entry: batch.entries }));
      };
    });
    this.#batch = batch;
    return batch;
  }

  /** Escaped as Meta does it, so that a receiver which checks the signature of re-serialised JSON fails here too. */
  #serialise(envelope: object): string {
    const toEscape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    const json = JSON.stringify(envelope).replace(/[\u0080-\uffff]/g, toEscape);
    return this.#options?.escapeSlashes ? json.replaceAll('/', '\\/') : json;
  }

  async #deliver(body: string, retries: number): Promise<number> {
    const hasRoom = this.#queue.size < MAX_WAITING_POSTS;
    const status = hasRoom ? await this.#queue.add(() => this.#tryOnce(body)) : NO_ANSWER;
    if (status === 200) this.#counts.webhooksAcknowledged++;
    else if (this.#options) {
      const delayMs = hasRoom ? (this.#options.retryDelaysMs ?? RETRY_DELAYS_MS)[retries] : undefined;
      if (delayMs === undefined) this.#counts.webhooksDropped++;
      else this.#timers.after(delayMs, () => void this.#deliver(body, retries + 1));
    }
    return status;
  }

  async #tryOnce(body: string): Promise<number> {
    if (!this.#options) return NO_ANSWER;
    const { url, appSecret, timeoutMs = 10_000 } = this.#options;
    const signature = createHmac('sha256', appSecret).update(body).digest('hex');
    this.#counts.webhooksPosted++;
    try {
      const response = await request(url, {
        dispatcher: this.#agent,
        method: 'POST',
        headers: { 'content-type': 'application/json', 'x-hub-signature-256': `sha256=${signature}` },
        body,
        headersTimeout: timeoutMs,
        bodyTimeout: timeoutMs,
      });
      await response.body.dump();
      return response.statusCode;
    } catch {
      return NO_ANSWER;
    }
  }
}
