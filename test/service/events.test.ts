import { Webhook } from 'standardwebhooks';
import { describe, expect, test } from 'vitest';
import {
  ACME_KEY,
  BANK_KEY,
  EVENT_SECRET,
  person,
  range,
  SHOP_ID,
  startReceiver,
  startRig,
  template,
} from '../support/rig.js';
import { dump, sql } from '../support/tables.js';

const withEvents = (events, more = {}) => ({ tenants: { acme: { events } }, ...more });
const postingTo = ({ url }, events = {}, more = {}) => withEvents({ url, secret: EVENT_SECRET, ...events }, more);
const writes = (rig, text = 'Hello?') => rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(1), text });
const typesAt = ({ posts }) => posts.map(({ body }) => body.type);
const idsAt = ({ posts }) => posts.map(({ headers }) => headers['webhook-id']);
const destinationsOf = async (rig) => (await rig.sender.status()).destinations;

describe('delivery', () => {
  test('each of many tenants gets its own events once, also where every other post is refused at first', async () => {
    const refused = new Set();
    const isRefused = ({ headers, body }) =>
      body.data.to.at(-1) % 2 === 0 && !refused.has(headers['webhook-id']) && refused.add(headers['webhook-id']);
    const taken = range(12).map(() => []);
    const receivers = await Promise.all(
      taken.map((own) => startReceiver((post) => (isRefused(post) ? 400 : own.push(post.body.data.id) && 200))),
    );
    const names = taken.map((_, index) => `tenant${index}`);
    const events = receivers.map(({ url }) => ({ url, secret: EVENT_SECRET }));
    const tenants = Object.fromEntries(names.map((name, index) => [name, { events: events[index] }]));
    const rig = await startRig({ tenants, numbers: { shop: { tenants: names } } });
    const batches = await Promise.all(names.map((tenant, index) => rig.sendMany(3, { tenant }, 1000 + 10 * index + 1)));

    const expected = batches.map((batch) => batch.map(({ id }) => id).sort());
    await expect.poll(() => taken.map((own) => own.toSorted())).toEqual(expected);
    await expect
      .poll(async () => (await destinationsOf(rig)).map(({ backlog }) => backlog))
      .toEqual(names.map(() => 0));
    expect(refused.size).toBe(12);
  });

  test('a customer’s message and a reply’s status overtake bulk statuses that hang, as events and as forwards', async () => {
    const bulk = new Set();
    const isBulk = ({ body }) =>
      body.data?.lane === 'bulk' || bulk.has(body.entry?.[0].changes[0].value.statuses?.[0].id);
    const [tenant, helpdesk] = await Promise.all(range(2).map(() => startReceiver((post) => !isBulk(post) && 200)));
    const rig = await startRig(postingTo(tenant, {}, { apps: { main: { forward: [{ url: helpdesk.url }] } } }));
    await rig.sendMany(40);
    await expect.poll(() => rig.mock.accepted).toHaveLength(40);
    for (const entry of rig.mock.accepted) bulk.add(entry.wamid);
    await Promise.all(rig.mock.accepted.map((entry) => rig.mock.postStatus(entry, 'sent')));

    await writes(rig);
    await rig.until(await rig.send(), 'accepted');
    await rig.mock.postStatus(rig.mock.accepted[40], 'read');
    const urgentAt = ({ posts }) => posts.filter((post) => !isBulk(post));
    await expect.poll(() => urgentAt(tenant), { timeout: 9000 }).toHaveLength(3);
    await expect.poll(() => urgentAt(helpdesk), { timeout: 9000 }).toHaveLength(2);
    await expect.poll(() => tenant.posts.filter(isBulk)).toHaveLength(2);
  });

  test('a customer’s message overtakes the events of an imported list of opt-outs', async () => {
    const tenant = await startReceiver(({ body }) => body.type !== 'opt_out' && 200);
    const rig = await startRig(postingTo(tenant));
    await rig.sender.addOptOuts({ from: 'shop', contacts: range(600, 1000).map(person) });
    await expect.poll(() => tenant.posts.length).toBeGreaterThan(0);
    await writes(rig);
    await expect.poll(() => tenant.posts.map(({ body }) => body.type), { timeout: 9000 }).toContain('inbound');
  });

  test('one answer that hangs holds one connection, and dead destinations hold up no other', async () => {
    const dead = await startReceiver(() => undefined);
    const receiver = await startReceiver(() => receiver.posts.length > 1 && 200);
    const forward = range(16).map((index) => ({ url: `${dead.url}/${index}` }));
    const rig = await startRig(postingTo(receiver, {}, { apps: { main: { forward } } }));
    await rig.sendMany(1);
    await expect.poll(() => receiver.posts).toHaveLength(1);
    for (const _ of range(20)) await writes(rig);
    await rig.sendMany(179, {}, 2000);
    await expect.poll(() => new Set(idsAt(receiver)).size, { timeout: 8000 }).toBe(200);
    expect(receiver.posts).toHaveLength(200);
  });

  test('an event that is refused is repeated alone, and shows the message as it was', async () => {
    let refuses = true;
    const receiver = await startReceiver(({ body }) => (refuses && body.type === 'message.accepted' ? 400 : 200));
    const rig = await startRig(postingTo(receiver));
    const seen = [];
    rig.sender.on('message', (view) => ['queued', 'sending'].includes(view.state) || seen.push(view));
    const message = await rig.until(await rig.send({ metadata: { order: 7 } }), 'accepted');
    await rig.mock.postStatus(rig.mock.accepted[0], 'failed', { code: 131026 });
    rig.mock.intercept(() => ({ cut: true, silent: true }));
    await rig.sender.retryMessage(message.id);
    await rig.until(message, 'unknown');
    await rig.mock.postStatus(rig.mock.accepted[1], 'delivered');
    await expect.poll(() => typesAt(receiver)).toContain('message.delivered');
    await expect.poll(() => destinationsOf(rig)).toMatchObject([{ backlog: 1, lastError: { cause: 'HTTP 400' } }]);

    refuses = false;
    await expect.poll(() => destinationsOf(rig)).toMatchObject([{ name: 'acme', backlog: 0, oldestMs: 0, dropped: 0 }]);
    expect(seen.map(({ state }) => state)).toEqual(['accepted', 'failed', 'unknown', 'delivered']);
    expect(receiver.posts.at(-1).body.data).toEqual(seen[0]);
    expect(typesAt(receiver).filter((type) => type !== 'message.accepted')).toHaveLength(3);
    const { data } = await rig.sender.listEvents({ tenant: 'acme', types: ['message.*'] });
    expect(data.map((event) => event.data)).toEqual(seen);
  });

  test('`types` chooses what is posted, `batch` wraps it, and both secrets sign while one is rotated', async () => {
    const receiver = await startReceiver();
    const secret = `whsec_${Buffer.from('the-next-secret-for-tests').toString('base64')}`;
    const events = { types: ['message.accepted'], batch: 50, secret, previousSecret: EVENT_SECRET };
    const rig = await startRig(postingTo(receiver, events, { numbers: { shop: { rate: 100_000 } } }));
    await writes(rig);
    await rig.sendMany(300);
    const posted = () => receiver.posts.flatMap(({ body }) => body.data);
    await expect.poll(posted).toHaveLength(300);
    for (const { raw, headers } of receiver.posts)
      for (const each of [secret, EVENT_SECRET]) expect(new Webhook(each).verify(raw, headers).type).toBe('batch');
    expect(Math.max(...receiver.posts.map(({ body }) => body.data.length))).toBeLessThanOrEqual(50);
    expect(receiver.posts.length).toBeLessThan(100);
    const [inbound, ...rest] = (await rig.sender.listEvents({ tenant: 'acme', limit: 500 })).data;
    expect(inbound.type).toBe('inbound');
    expect(posted()).toEqual(expect.arrayContaining(rest));
  });

  test('events wait while their tenant has no URL, and go to the next one', async () => {
    const [old, next] = [await startReceiver(() => 503), await startReceiver()];
    const rig = await startRig(postingTo(old));
    await writes(rig, 'first');
    await expect.poll(() => old.posts.length).toBeGreaterThan(0);
    await rig.reload(withEvents(undefined));
    await writes(rig, 'second');
    await rig.until(await rig.send(), 'accepted');
    await expect.poll(() => destinationsOf(rig)).toMatchObject([{ host: null, backlog: 3 }]);

    await rig.reload(postingTo(next));
    await expect
      .poll(() => typesAt(next).sort(), { timeout: 15_000 })
      .toEqual(['inbound', 'inbound', 'message.accepted']);
    expect(idsAt(next)).toContain(idsAt(old)[0]);
  });

  test('what was taken is not posted again after a restart, until it is replayed', async () => {
    const receiver = await startReceiver();
    const rig = await startRig(postingTo(receiver));
    const since = new Date(Date.now() - 1000).toISOString();
    await writes(rig);
    await rig.sendMany(3);
    await expect.poll(() => receiver.posts).toHaveLength(4);
    await rig.restart();
    const replay = (body, key = ACME_KEY) => rig.http('POST', '/v1/events/replay', { since, ...body }, key);
    expect((await replay({ since: '2020-01-01T00:00:00Z', until: since })).body).toEqual({ count: 0 });
    expect((await replay({}, BANK_KEY)).status).toBe(409);
    expect((await replay({ types: ['message.*'] })).body).toEqual({ count: 3 });
    await expect.poll(() => destinationsOf(rig)).toMatchObject([{ backlog: 0 }]);
    const [before, again] = [receiver.posts.slice(0, 4), receiver.posts.slice(4)].map((posts) =>
      posts.flatMap(({ raw, body, headers }) => (body.type === 'inbound' ? [] : headers['webhook-id'] + raw)).sort(),
    );
    expect(again).toEqual(before);
    expect(receiver.posts).toHaveLength(7);
  });
});

describe('reading', () => {
  test('a cursor gives each event once, oldest first, and only its tenant’s', async () => {
    const rig = await startRig(withEvents({}));
    const read = async (query, key = ACME_KEY) => rig.http('GET', `/v1/events?${query}`, undefined, key);
    await rig.sendMany(70);
    await expect.poll(() => rig.all({ state: 'accepted' })).toHaveLength(70);
    await writes(rig);
    await rig.until(await rig.send(), 'accepted');
    await rig.until(await rig.send({ tenant: 'bank', to: person(2) }), 'accepted');

    const events = [];
    let page = { data: [], next: '' };
    do {
      page = (await read(`limit=25&cursor=${page.next}`)).body;
      events.push(...page.data);
    } while (page.data.length > 0);
    expect(events.map(({ type, data }) => data.lane ?? type)).toEqual([
      ...range(70).map(() => 'bulk'),
      'inbound',
      'interactive',
    ]);
    expect(new Set(events.map(({ id }) => id)).size).toBe(72);
    expect((await read('types=inbound,campaign.*')).body.data).toEqual([events[70]]);
    expect((await read(`since=${events[70].timestamp}`)).body.data).toEqual(events.slice(70));
    // Without the setting, nothing is logged for a message.
    expect((await read('', BANK_KEY)).body.data).toEqual([]);
    expect((await read('tenant=acme', BANK_KEY)).status).toBe(403);
    for (const query of ['cursor=1.2', 'types=inbuond', 'wait=5m']) expect((await read(query)).status).toBe(400);

    const waiting = read(`wait=30s&types=inbound&cursor=${page.next}`);
    await rig.until(await rig.send(), 'accepted');
    await writes(rig, 'Still there?');
    const { body } = await waiting;
    expect(body.data).toMatchObject([{ data: { message: { text: { body: 'Still there?' } } } }]);
    const atStop = rig.sender.listEvents({ tenant: 'acme', wait: '60s', types: 'inbound', cursor: body.next });
    await rig.sender.stop();
    expect((await atStop).data).toEqual([]);
  });

  test('a listener hears every type, under the ids of the log, with no setting', async () => {
    const rig = await startRig();
    const heard = [];
    rig.sender.on('event', (event) => heard.push(event));
    await writes(rig);
    const { id } = await rig.sender.createCampaign({ tenant: 'acme', name: 'Sale', from: 'shop', content: template() });
    await rig.sender.addRecipients(id, Buffer.from(`phone\n${person(5)}\n`));
    await rig.sender.startCampaign(id);
    await expect
      .poll(() => heard.map(({ type }) => type).sort())
      .toEqual(['campaign.finished', 'campaign.running', 'inbound', 'message.accepted']);
    const { data } = await rig.sender.listEvents({ tenant: 'acme' });
    expect(heard).toEqual(expect.arrayContaining(data.map((event) => ({ ...event, tenant: 'acme' }))));
    expect(data).toHaveLength(4);
  });
});

describe('age', () => {
  /** Makes all that is in the log older. */
  async function age(rig, ms) {
    await rig.sender.stop();
    const earlier = (column, unit = 1) => `${column} = ${column} - ${ms * unit}`;
    await sql(rig.config.store, `UPDATE events SET ${earlier('at')}, ${earlier('position', 1000)}`);
    await sql(rig.config.store, `UPDATE event_feeds SET ${earlier('head', 1000)}, ${earlier('settled', 1000)}`);
    await sql(rig.config.store, `UPDATE event_retries SET ${earlier('since')}, ${earlier('position', 1000)}`);
    await rig.start();
  }
  const alertsIn = ({ logs }) => logs.flatMap(({ alert }) => (alert?.kind.startsWith('events_') ? alert : []));

  test('a backlog raises an alert, outlasts `retention`, and is dropped after three days with a count', async () => {
    const receiver = await startReceiver(({ body }) => (body.type === 'alert' ? 200 : 500));
    const rig = await startRig(postingTo(receiver));
    await rig.sendMany(20);
    await expect.poll(() => destinationsOf(rig)).toMatchObject([{ backlog: 20, lastError: { cause: 'HTTP 500' } }]);
    rig.config.retention = '1s';
    await age(rig, 120_000);
    await expect.poll(() => alertsIn(rig)).toMatchObject([{ kind: 'events_behind', backlog: 20, cause: 'HTTP 500' }]);
    await expect.poll(() => typesAt(receiver)).toContain('alert');
    // The alert was taken, and so goes with `retention`. The rest, and their messages, stay.
    await expect
      .poll(async () => (await dump(rig.config.store)).events.some(({ type }) => type === 'alert'))
      .toBe(false);
    expect((await rig.sender.listEvents({ tenant: 'acme' })).data).toHaveLength(20);

    await age(rig, 74 * 3_600_000);
    await expect.poll(() => destinationsOf(rig)).toMatchObject([{ backlog: 0, dropped: 20 }]);
    await expect.poll(() => alertsIn(rig)).toContainEqual({ kind: 'events_dropped', tenant: 'acme', count: 20 });
    await expect.poll(() => dump(rig.config.store)).toMatchObject({ events: [], event_retries: [] });
  });
});
