import assert from 'node:assert/strict';
import type { MockOptions } from 'fairlane/mock';
import type { CounterOptions, CounterProgram } from '../programs/counter.js';
import type { MockProgram } from '../programs/mock.js';
import { APP_SECRET } from './config.js';
import { launch, type Remote } from './remote.js';
import type { Scope } from './scope.js';
import { until } from './time.js';

export interface Provider {
  baseUrl: string;
  /** When each reply arrived, by its index. */
  replyArrivals(): Promise<Map<number, number>>;
}

export type Counter = Provider & Remote<CounterProgram>;
export type Mock = Provider & Remote<MockProgram>;

/** The cheap provider, for scenarios in which the mock's own cost would be what is measured. */
export async function startCounter(scope: Scope, options: CounterOptions = {}): Promise<Counter> {
  const counter = launch<CounterProgram>(scope, new URL('../programs/counter.js', import.meta.url));
  const baseUrl = await counter.call('listen', options);
  return { ...counter, baseUrl, replyArrivals: () => counter.call('replyArrivals') };
}

/** `fairlane/mock`, in a process of its own. */
export async function startMock(scope: Scope, options: MockOptions = {}): Promise<Mock> {
  const mock = launch<MockProgram>(scope, new URL('../programs/mock.js', import.meta.url));
  const baseUrl = await mock.call('listen', { ledger: false, ...options });
  return { ...mock, baseUrl, replyArrivals: () => mock.call('replyArrivals') };
}

/** From now on, each send is followed by three statuses, one to a POST. */
export function postWebhooksTo(mock: Mock, fairlaneUrl: string): Promise<void> {
  // So many at once that a slow answer is not hidden by the mock's own queue.
  const webhook = { url: `${fairlaneUrl}/webhooks/main`, appSecret: APP_SECRET, concurrency: 1024 };
  return mock.call('configure', { webhook });
}

/** Once sending has stopped: every status is answered with 200, the first time that it is posted. */
export async function checkWebhooksAnswered(mock: Mock, inbound = 0): Promise<void> {
  await until('three statuses for each send to be answered', async () => {
    const { accepted, webhooksAcknowledged } = await mock.call('counts');
    return webhooksAcknowledged === 3 * accepted + inbound;
  });
  const { webhooksPosted, webhooksAcknowledged } = await mock.call('counts');
  assert.equal(webhooksPosted, webhooksAcknowledged, 'Some webhooks had to be posted again.');
}

/** Nobody got a message twice, and if a count is given, exactly that many got one. Replies are counted apart. */
export async function checkSentOnce(counter: Counter, count?: number): Promise<void> {
  const { requests, recipients } = await counter.call('counts');
  assert.equal(requests, recipients, `The provider saw ${requests} requests for ${recipients} recipients.`);
  assert.equal(requests, count ?? requests, `The provider saw ${requests} requests instead of ${count}.`);
}
