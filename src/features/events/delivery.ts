import PQueue from 'p-queue';
import { Webhook } from 'standardwebhooks';
import { Agent } from 'undici';
import { formatId } from '../../core/ids.js';
import { backoffMs, GIVE_UP_MS } from '../../core/retry.js';
import type { SettingsChange } from '../../core/settings-change.js';
import type { Context } from '../../runtime/context.js';
import { Repeater } from '../../runtime/repeater.js';
import { WakeTimer } from '../../runtime/wake-timer.js';
import type { Notice } from '../../store/notices.js';
import { signWebhook } from '../../whatsapp/webhook.js';
import type { Post, Round } from './queries/delivery.js';
import type { Destination } from './queries/log.js';

const TIMEOUT_MS = 10_000;
const LARGEST_ROUND = 64;
const POST_RETRY = { firstMs: 1000, maxMs: 3_600_000 };
const DESTINATION_RETRY = { firstMs: 500, maxMs: 30_000 };

interface Route {
  name: string;
  timer: WakeTimer;
  working: Promise<void> | undefined;
  hasNews: boolean;
  /** Starts at one and doubles while all goes well, so a URL that hangs takes few connections. */
  roundSize: number;
  failedRounds: number;
}

/** Delivers the outbox: events to tenants, and webhooks to whoever they are forwarded to. At least once, in no promised order. */
export class EventDelivery {
  private readonly routes = new Map<string, Route>();
  private readonly agent = new Agent();
  /** Failing URLs have a queue of their own, so however many hang, the others do not wait. */
  private readonly queues = { healthy: new PQueue({ concurrency: 256 }), failing: new PQueue({ concurrency: 32 }) };
  private stopped = false;

  constructor(
    private readonly context: Context,
    private readonly installation = (): string => (context as unknown as { installation: string }).installation,
  ) {}

  private readonly poll = new Repeater(10_000, () => this.look().then(() => false));

  start(): void {
    void this.poll.run();
  }

  configure(_change: SettingsChange): void {}

  hear(notice: Notice): void {
    if (notice.kind === 'outbox') this.notice(notice.destination);
  }

  /** Finds what earlier runs and other nodes left. */
  async look(): Promise<void> {
    for (const destination of await this.context.store.outbox.destinations()) this.notice(destination);
  }

  notice(name: string): void {
    const route: Route = this.routes.get(name) ?? {
      name,
      timer: new WakeTimer(() => this.work(route)),
      working: undefined,
      hasNews: false,
      roundSize: 1,
      failedRounds: 0,
    };
    this.routes.set(name, route);
    route.hasNews = true;
    if (route.failedRounds === 0) this.work(route);
  }

  /** What is cut short stays in the outbox, and is due at the next start. */
  async stop(): Promise<void> {
    this.stopped = true;
    await this.poll.stop();
    const working = Promise.all([...this.routes.values()].map((route) => route.working));
    const grace = setTimeout(() => void this.agent.destroy(), 1000);
    await working;
    clearTimeout(grace);
    for (const { timer } of this.routes.values()) timer.stop();
    await this.agent.destroy();
  }

  private work(route: Route): void {
    if (this.stopped) return;
    route.working ??= this.drain(route)
      .catch(() => this.context.clock.nowMs() + 1000)
      .then((nextMs) => {
        route.working = undefined;
        const nowMs = this.context.clock.nowMs();
        route.timer.wakeAt(route.hasNews && route.failedRounds === 0 ? Math.min(nextMs, nowMs + 50) : nextMs, nowMs);
      });
  }

  /** Returns when to look again. */
  private async drain(route: Route): Promise<number> {
    const { store, clock } = this.context;
    let settled: Pick<Round, 'done' | 'retries'> = { done: [], retries: [] };
    for (let goesOn = true; ; ) {
      route.hasNews = false;
      const limit = goesOn && !this.stopped ? route.roundSize : 0;
      const { posts, nextDueMs } = await store.outbox.exchange({
        destination: route.name,
        ...settled,
        limit,
        claimMs: 2 * TIMEOUT_MS,
      });
      if (!goesOn) return clock.nowMs() + backoffMs(DESTINATION_RETRY, route.failedRounds, Math.random());
      if (posts.length === 0) {
        // Nothing is due, so whatever comes next is tried at once.
        route.failedRounds = 0;
        return nextDueMs ?? Infinity;
      }
      settled = await this.deliver(route, posts);
      goesOn = settled.done.length > 0;
      route.failedRounds = goesOn ? 0 : route.failedRounds + 1;
      route.roundSize = goesOn ? Math.min(LARGEST_ROUND, route.roundSize * 2) : 1;
    }
  }

  private async deliver(route: Route, posts: Post[]): Promise<Pick<Round, 'done' | 'retries'>> {
    const destination: Destination = JSON.parse(route.name);
    const queue = route.failedRounds > 0 || (posts[0]?.tries ?? 0) > 0 ? this.queues.failing : this.queues.healthy;
    const failures = await queue.addAll(posts.map((post) => () => this.post(destination, post)));
    const nowMs = this.context.clock.nowMs();
    const again = posts.filter(({ createdAtMs }, index) => failures[index] && nowMs - createdAtMs < GIVE_UP_MS);
    const cause = failures.find(Boolean);
    if (cause && !this.stopped) {
      // Not the URL, which may hold a secret.
      this.context.log.warn({ [destination[0]]: destination[1], cause }, 'a post was not taken, and will be repeated');
    }
    return {
      done: posts.filter((post) => !again.includes(post)).map(({ id }) => id),
      retries: again.map(({ id, tries }) => ({
        id,
        tries: tries + 1,
        dueAtMs: nowMs + backoffMs(POST_RETRY, tries + 1, Math.random()),
      })),
    };
  }

  /** Returns why it failed, if it did. */
  private async post(destination: Destination, post: Post): Promise<string | undefined> {
    try {
      const envelope = this.envelopeFor(destination, post);
      if (!envelope) return undefined;
      const { origin, pathname, search, username, password } = new URL(envelope.url);
      const login = username && {
        authorization: `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64')}`,
      };
      const headers = { 'content-type': 'application/json', ...login, ...envelope.headers };
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      const reply = await this.agent.request({
        origin,
        path: pathname + search,
        method: 'POST',
        headers,
        body: post.body,
        signal,
      });
      await reply.body.dump();
      return reply.statusCode < 300 ? undefined : `HTTP ${reply.statusCode}`;
    } catch (error) {
      return (error as { code?: string }).code?.toString() ?? (error as Error).name;
    }
  }

  /** Nothing for a destination that the settings no longer have. */
  private envelopeFor(
    destination: Destination,
    { id, body }: Post,
  ): { url: string; headers: Record<string, string> } | undefined {
    const { tenants, apps, numbers } = this.context.settings;
    if (destination[0] === 'forward') {
      const [, name, url] = destination;
      const app = apps.get(name);
      const has = ({ forward }: { forward?: { url: string }[] | undefined }): boolean =>
        !!forward?.some((target) => target.url === url);
      if (!app || !(has(app) || [...numbers.values()].some(has))) return undefined;
      return { url, headers: { 'x-hub-signature-256': signWebhook(body, app.appSecret) } };
    }
    const events = tenants.get(destination[1])?.events;
    if (!events) return undefined;
    const eventId = `${formatId('evt', id)}${this.installation()}`;
    const sentAt = new Date();
    const signature = new Webhook(events.secret).sign(eventId, sentAt, body);
    const timestamp = String(Math.floor(sentAt.getTime() / 1000));
    return {
      url: events.url,
      headers: { 'webhook-id': eventId, 'webhook-timestamp': timestamp, 'webhook-signature': signature },
    };
  }
}
