import { setTimeout as sleep } from 'node:timers/promises';
import { EVENT_LANES, type FeedKey, feedName, type Target } from '../../../core/events.js';
import { SignedEndpoint } from './endpoint.js';
import { Feed, type FeedHost } from './feed.js';
import { Poster } from './poster.js';
import type { FeedStore, FromThread, ToThread } from './protocol.js';

/** Shared equally by the feeds that are posting. Each gets a few, however many they are. */
const CONNECTIONS = 2048;
const MIN_SHARE = 2;
const STOP_GRACE_MS = 1000;

/** All that the delivery thread does. */
export class Feeds implements FeedHost {
  readonly poster = new Poster();
  readonly busy = new Set<Feed>();
  readonly store: FeedStore = {
    read: (input) => this.call('read', input),
    settle: (input) => this.call('settle', input),
  };
  private readonly endpoints = new Map<string, SignedEndpoint>();
  private readonly open = new Map<string, Feed>();
  private readonly calls = new Map<number, { resolve(output: unknown): void; reject(): void }>();
  private lastId = 0;

  constructor(private readonly tell: (message: FromThread) => void) {}

  get fairShare(): number {
    return Math.max(MIN_SHARE, Math.floor(CONNECTIONS / (this.busy.size + 1)));
  }

  receive(message: ToThread): void {
    if (message.kind === 'wake') this.wake(message.feed, message.total);
    else if (message.kind === 'offer') this.open.get(feedName(message))?.offer(message);
    else if (message.kind === 'target') this.retarget(message.destination, message.target);
    else if (message.kind === 'reread') for (const feed of this.open.values()) feed.reread();
    else if (message.kind === 'stop') void this.stop();
    else {
      const call = this.calls.get(message.id);
      this.calls.delete(message.id);
      if (message.hasFailed) call?.reject();
      else call?.resolve(message.output);
    }
  }

  closed({ key }: Feed): void {
    this.open.delete(feedName(key));
  }

  private wake(key: FeedKey, total: number | undefined): void {
    const feed = this.open.get(feedName(key)) ?? new Feed(key, this.endpoints.get(key.destination), this);
    this.open.set(feedName(key), feed);
    feed.wake(total);
  }

  private retarget(destination: string, target: Target | undefined): void {
    const endpoint = target && new SignedEndpoint(target);
    if (endpoint) this.endpoints.set(destination, endpoint);
    else this.endpoints.delete(destination);
    for (const lane of Object.values(EVENT_LANES)) this.open.get(feedName({ destination, lane }))?.retarget(endpoint);
  }

  /** What is cut short counts as failed, and is posted again after the next start. */
  private async stop(): Promise<void> {
    const feeds = [...this.open.values()];
    for (const feed of feeds) feed.retarget(undefined);
    const untilMs = performance.now() + STOP_GRACE_MS;
    while (this.busy.size > 0 && performance.now() < untilMs) await sleep(5);
    this.poster.abandonAll('fairlane stopped');
    await Promise.all(feeds.map((feed) => feed.finish()));
    this.tell({ kind: 'stopped' });
  }

  private call<Output>(name: keyof FeedStore, input: unknown): Promise<Output> {
    return new Promise((resolve, reject) => {
      this.calls.set(++this.lastId, { resolve, reject });
      this.tell({ kind: 'call', id: this.lastId, name, input });
    });
  }
}
