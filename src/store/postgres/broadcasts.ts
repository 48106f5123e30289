import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { increase } from '../../core/collections.js';
import { Connection } from './connection.js';

/** The server refuses 8,000. */
const MAX_PAYLOAD_BYTES = 7900;
const CHECK_EVERY_MS = 1000;

/** Who sent it, its place in the commit, and each item with how often it came. */
type Payload = [sender: string, part: number, ...items: [item: object, times: number][]];

/** What the nodes tell each other through NOTIFY. It may be lost, so nothing depends on it but speed. */
export class Broadcasts {
  hear: (items: object[]) => void = () => {};
  missed: () => void = () => {};
  private readonly sender = randomBytes(6).toString('hex');
  private readonly closing = new AbortController();
  private connection: Connection | undefined;

  constructor(
    private readonly url: string,
    readonly channel: string,
  ) {}

  /** An item that would not fit by itself is left out. */
  payloadsOf(items: readonly object[]): string[] {
    const times = new Map<string, number>();
    for (const item of items) increase(times, JSON.stringify(item));
    const parts: string[][] = [];
    let room = 0;
    for (const [json, count] of times) {
      const entry = `[${json},${count}]`;
      const bytes = Buffer.byteLength(entry) + 1;
      if (bytes > MAX_PAYLOAD_BYTES) continue;
      if (bytes > room) {
        parts.push([]);
        room = MAX_PAYLOAD_BYTES;
      }
      parts.at(-1)?.push(entry);
      room -= bytes;
    }
    return parts.map((entries, part) => `["${this.sender}",${part},${entries}]`);
  }

  /** On a connection of its own, since the server holds notifications back from one that is in a transaction. */
  async listen(): Promise<void> {
    await this.connect();
    void this.keepListening();
  }

  close(): void {
    this.closing.abort();
    this.connection?.close();
  }

  private async connect(): Promise<void> {
    this.connection?.close();
    this.connection = await Connection.open(this.url);
    if (this.closing.signal.aborted) return this.connection.close();
    this.connection.client.on('notification', ({ payload }) => this.receive(payload ?? ''));
    await this.check();
  }

  /** Listening twice is harmless, so the same statement shows that the connection lives. */
  private async check(): Promise<void> {
    await this.connection?.query({ text: `LISTEN ${this.channel}` });
  }

  private async keepListening(): Promise<void> {
    const { signal } = this.closing;
    while (!signal.aborted) {
      try {
        await sleep(CHECK_EVERY_MS, undefined, { signal });
        if (this.connection?.isOpen) await this.check();
        else await this.connect().then(this.missed);
      } catch {
        this.connection?.close();
      }
    }
  }

  private receive(payload: string): void {
    const [sender, , ...items] = JSON.parse(payload) as Payload;
    if (sender !== this.sender) this.hear(items.flatMap(([item, times]) => Array<object>(times).fill(item)));
  }
}
