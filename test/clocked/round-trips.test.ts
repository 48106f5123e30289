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
  const fail = (requests) =>
    world.webhook({
      statuses: requests.map(({ wamid, body }) => ({
        id: wamid,
        status: 'failed',
        timestamp: '1',
        biz_opaque_callback_data: body.biz_opaque_callback_data,
        errors: [{ code: 131050, title: 'Stopped' }],
      })),
    });
  const forOne = await roundTripsOf(() => fail(world.accepted.slice(0, 1)));
  expect(await roundTripsOf(() => fail(world.accepted.slice(1)))).toBe(forOne);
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
