import { expect, test } from 'vitest';
import { EVENT_LANES, tenantDestination } from '../../src/core/events.js';
import { person, range, template } from '../support/rig.js';
import { startWorld } from '../support/world.js';

// A database server may be milliseconds away, so the waits for it must not grow with the work in a commit.

/** `roundTripsOf` counts the waits as a server would have them: statements that are asked together share one. */
async function startCounting(config = {}) {
  let [trips, answering] = [0, undefined];
  const answered = () => {
    answering ??= new Promise((resolve) =>
      process.nextTick(() => {
        [trips, answering] = [trips + 1, undefined];
        resolve();
      }),
    );
    return answering;
  };
  const wrapDatabase = (db) => {
    for (const name of ['all', 'tuples', 'run', 'commit']) {
      const call = db[name].bind(db);
      db[name] = (query) => call(query).finally(answered);
    }
    return db;
  };
  const world = await startWorld(config, { wrapDatabase });
  await world.advance(100);
  const roundTripsOf = async (work) => {
    const before = trips;
    await world.until(work());
    return trips - before;
  };
  return { world, roundTripsOf };
}

function fail(world, requests, code) {
  return world.webhook({
    statuses: requests.map(({ wamid, body }) => ({
      id: wamid,
      status: 'failed',
      timestamp: '1',
      biz_opaque_callback_data: body.biz_opaque_callback_data,
      errors: [{ code, title: 'Failed' }],
    })),
  });
}

test('the messages of 50 customers take as many round trips as one', async () => {
  const { world, roundTripsOf } = await startCounting({ tenants: { acme: { events: {} } } });
  const write = (people) => {
    const [timestamp, text] = [String(Math.floor(Date.now() / 1000)), { body: 'STOP' }];
    const from = people.map((index) => person(index).slice(1));
    return world.webhook({
      messages: from.map((from) => ({ from, id: `wamid.${from}`, timestamp, type: 'text', text })),
    });
  };
  await world.until(write([0]));
  const forOne = await roundTripsOf(() => write([1]));
  expect(await roundTripsOf(() => write(range(50, 2)))).toBe(forOne);
  expect((await world.sender.listOptOuts({ from: 'shop', limit: 100 })).data).toHaveLength(52);
});

test('50 opt-outs that statuses reveal take as many as one', async () => {
  const { world, roundTripsOf } = await startCounting();
  await world.sendMany(51);
  await world.advance('2s');
  const forOne = await roundTripsOf(() => fail(world, world.accepted.slice(0, 1), 131050));
  expect(await roundTripsOf(() => fail(world, world.accepted.slice(1), 131050))).toBe(forOne);
  expect((await world.sender.listOptOuts({ from: 'shop', limit: 100 })).data).toHaveLength(51);
});

test('the events of 30 tenants are read and settled in as many as one tenant’s', async () => {
  const names = range(31).map((index) => `tenant${index}`);
  const { world, roundTripsOf } = await startCounting({
    tenants: Object.fromEntries(names.map((name) => [name, { events: {} }])),
    numbers: { shop: { tenants: names } },
  });
  await world.sender.sendBatch(
    names.map((tenant, index) => ({ tenant, from: 'shop', to: person(index), content: template() })),
  );
  await world.advance('2s');
  const { feeds } = world.service.store;
  const deliver = async (tenant) => {
    const feed = { destination: tenantDestination(tenant), lane: EVENT_LANES.bulkStatuses };
    const { fresh, readTo } = await feeds.read({ ...feed, after: 0, limit: 8, retryLimit: 0, held: [] });
    expect(fresh[2].map((body) => JSON.parse(body).data.tenant)).toEqual([tenant]);
    expect(await feeds.settle({ ...feed, settled: readTo, taken: [], failed: [], lost: 0 })).toBe(true);
  };
  const forOne = await roundTripsOf(() => deliver(names[0]));
  expect(await roundTripsOf(() => Promise.all(names.slice(1).map(deliver)))).toBe(forOne);
  expect(await world.sql('SELECT COUNT(*) FROM event_feeds WHERE settled = head')).toEqual([[31]]);
});

test.each([
  ['takeovers', ({ takeover }, { to }) => takeover({ tenant: 'acme', from: 'shop', to }), { skipped: 1 }],
  ['cancellations', ({ cancelMessage }, { id }) => cancelMessage(id), { reason: 'cancelled' }],
  ['look-ups', ({ getMessage }, { id }) => getMessage(id), { state: 'queued' }],
  ['opt-outs by call', ({ addOptOuts }, { to }) => addOptOuts({ from: 'shop', contacts: [to] }), { contacts: 1 }],
  [
    'attachments',
    ({ uploadMedia }, { to }) => uploadMedia({ tenant: 'acme', contentType: 'text/plain', body: to }),
    { size: 13 },
  ],
])('40 %s take as many as one', async (_, call, answer) => {
  const { world, roundTripsOf } = await startCounting();
  const sendAt = new Date(Date.now() + 60_000).toISOString();
  const [first, ...rest] = await Promise.all(range(41).map((index) => world.send({ to: person(index), sendAt })));
  await world.advance(10);
  const callFor = (messages) =>
    Promise.all(messages.map(async (message) => expect(await call(world.sender, message)).toMatchObject(answer)));
  const forOne = await roundTripsOf(() => callFor([first]));
  expect(await roundTripsOf(() => callFor(rest))).toBeLessThanOrEqual(forOne);
});

test('50 fallbacks take as many as one, and a conversation still gets only one', async () => {
  const { world, roundTripsOf } = await startCounting();
  for (const index of [...range(51), 50]) await world.send({ to: person(index), fallback: template() });
  await world.advance('2s');
  const [first, ...rest] = world.accepted;
  await world.sender.pause({});
  const forOne = await roundTripsOf(() => fail(world, [first], 131047));
  expect(await roundTripsOf(() => fail(world, rest, 131047))).toBeLessThanOrEqual(forOne + 2);
  expect(await world.all({ state: 'queued' })).toHaveLength(51);
  expect(await world.all({ state: 'failed' })).toMatchObject([{ to: person(50), reason: 'window_closed' }]);
});

test('a template that 50 statuses say is paused is held in as many as for one', async () => {
  const { world, roundTripsOf } = await startCounting();
  await world.sendMany(51);
  await world.advance('2s');
  await world.sender.pause({});
  const forOne = await roundTripsOf(() => fail(world, world.accepted.slice(0, 1), 132015));
  expect(await roundTripsOf(() => fail(world, world.accepted.slice(1), 132015))).toBeLessThanOrEqual(forOne);
  expect(await world.sql('SELECT scope FROM holds')).toEqual([['template']]);
});

test('messages that wait for a delivery share their search, and each finds its own', async () => {
  const { world, roundTripsOf } = await startCounting({ numbers: { shop: { rate: 1e6 } } });
  await world.sendMany(60);
  await world.advance('1s');
  // Another tenant's messages to the same people lie in between.
  for (const _ of range(3)) await world.sendMany(100, { tenant: 'bank' });
  await world.advance('1s');
  const delivered = world.accepted.slice(0, 10);
  for (const request of delivered) await world.until(world.postStatus(request, 'delivered'));
  const sentBefore = world.accepted.length;
  const trips = await roundTripsOf(async () => {
    await world.sendMany(100, { after: 'delivered' });
    await new Promise((resolve) => setTimeout(resolve, 200));
  });
  const gone = world.accepted.slice(sentBefore).map(({ to }) => to);
  expect(gone.sort()).toEqual([...range(10, 1000), ...range(40, 1060)].map(person));
  expect(trips).toBeLessThan(100);
});
