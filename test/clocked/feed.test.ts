import { expect, test } from 'vitest';
import { EVENT_LANES, tenantDestination } from '../../src/core/events.js';
import { Feed } from '../../src/features/events/thread/feed.js';
import { person, range } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const BACKLOG = 1500;

/** Posts a backlog of bulk statuses to a server that takes `answerMs`, however many requests it has. */
async function postBacklog(answerMs) {
  const world = await startWorld({ tenants: { acme: { events: {} } }, numbers: { shop: { rate: 1000 } } });
  for (const from of [1000, 2000]) await world.until(world.sendMany(BACKLOG / 2, {}, from));
  await world.advance('3s');
  const taken = [];
  let [open, mostOpen] = [0, 0];
  const allTaken = new Promise((resolve) => {
    const post = ({ events, ended }) => {
      mostOpen = Math.max(mostOpen, ++open);
      setTimeout(() => {
        open -= 1;
        if (taken.push(events[0].id) === BACKLOG) resolve();
        ended(undefined, answerMs);
      }, answerMs);
    };
    const host = { store: world.service.store.feeds, poster: { post }, busy: new Set(), fairShare: 1024, closed() {} };
    new Feed({ destination: tenantDestination('acme'), lane: EVENT_LANES.bulkStatuses }, {}, host).wake();
  });
  const startMs = Date.now();
  await world.until(allTaken);
  expect(new Set(taken).size).toBe(BACKLOG);
  return { mostOpen, tookMs: Date.now() - startMs };
}

test('a quick server takes a burst of bulk statuses on two connections', async () => {
  expect((await postBacklog(1)).mostOpen).toBe(2);
});

test('a slow server gets connections for the whole backlog, not only for what was read ahead', async () => {
  const { mostOpen, tookMs } = await postBacklog(100);
  expect(mostOpen).toBeGreaterThan(200);
  expect(tookMs).toBeLessThan(1500);
});

/** Posts the events of customers' messages to a server whose `failureOf` says which it does not take. */
async function startFirstLane(failureOf) {
  const world = await startWorld({ tenants: { acme: { events: {} } } });
  const taken = [];
  const post = ({ events: [{ body }], ended }) => {
    const text = JSON.parse(body).data.message.text.body;
    const failure = failureOf(text);
    if (!failure) taken.push(text);
    setTimeout(ended, 50, failure, 50);
  };
  const host = { store: world.service.store.feeds, poster: { post }, busy: new Set(), fairShare: 1024, closed() {} };
  const feed = new Feed({ destination: tenantDestination('acme'), lane: EVENT_LANES.first }, {}, host);
  async function customerWrites(body, thenMs) {
    const message = { from: person(1).slice(1), id: `wamid.${body}`, type: 'text', text: { body } };
    await world.until(world.webhook({ messages: [{ ...message, timestamp: `${Math.floor(Date.now() / 1000)}` }] }));
    feed.wake();
    await world.advance(thenMs);
  }
  return { taken, customerWrites };
}

test('events that a server keeps refusing do not delay a new one', async () => {
  const { taken, customerWrites } = await startFirstLane((text) =>
    text === 'new' ? undefined : { cause: 'HTTP 400' },
  );
  for (const index of range(20)) await customerWrites(`refused ${index}`, 1000);
  await customerWrites('new', 10);
  expect(taken).toEqual(['new']);
});

test('the events of a long outage follow within seconds of its end', async () => {
  let failure = { cause: 'HTTP 502', isOverload: true } as object | undefined;
  const { taken, customerWrites } = await startFirstLane(() => failure);
  for (const index of range(30)) await customerWrites(`old ${index}`, 20_000);
  failure = undefined;
  await customerWrites('new', 40_000);
  expect(taken).toHaveLength(31);
});
