import { connect } from 'amqplib';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { isInstalled } from '../support/programs.js';
import { findRabbit, startRabbit } from '../support/rabbitmq.js';
import { person, range, startRig, template, text } from '../support/rig.js';

let rabbit: Awaited<ReturnType<typeof startRabbit>>;

const request = (index, fields = {}) => ({ from: 'shop', to: person(index), content: template(), ...fields });
const consuming = (...names) => ({
  rabbitmq: { url: rabbit.url, queues: names.map((name) => ({ name, tenant: 'acme' })) },
});
const queuesOf = async (node) => (await node.http('GET', '/v1/status')).body.queues;

/** Declares a durable queue, whose rejected messages go to another. */
async function declare(name, options = {}) {
  const connection = await connect(rabbit.url);
  connection.on('error', () => {});
  onTestFinished(() => connection.close().catch(() => {}));
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue(`${name}.dead`);
  await channel.assertQueue(name, { deadLetterExchange: '', deadLetterRoutingKey: `${name}.dead`, ...options });
  return {
    channel,
    /** Each is a body and its properties. Resolves once the broker has them on disk. */
    publish(messages) {
      for (const [body, properties] of messages) {
        const content = Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
        channel.sendToQueue(name, content, { persistent: true, ...properties });
      }
      return channel.waitForConfirms();
    },
    dead: async () => (await channel.checkQueue(`${name}.dead`)).messageCount,
  };
}

/** Every other one has no messageId. */
const backlog = (count) => range(count).map((index) => [request(index), index % 2 ? { messageId: `m${index}` } : {}]);

async function expectDrained(node) {
  // The count is a moment old, so it has to hold for longer than that.
  let busyAtMs = Date.now();
  const look = async () => {
    const [queue] = await queuesOf(node);
    if (queue.ready !== 0 || queue.unacknowledged !== 0) busyAtMs = Date.now();
    return Date.now() - busyAtMs < 1200 ? queue : 'drained';
  };
  await expect.poll(look, { interval: 50, timeout: 45_000 }).toBe('drained');
}

describe.skipIf(!isInstalled(findRabbit(), 'RabbitMQ', 'rabbitmq-server'))('the RabbitMQ intake', () => {
  beforeAll(async () => {
    rabbit = await startRabbit();
    return () => rabbit.stop();
  });

  test('keeps the order of delivery, classifies each message alone, and ignores priority', async () => {
    const queue = await declare('mixed', { maxPriority: 9 });
    const parts = range(150).map((index) => [request(1, { content: text(`${index}`) }), { messageId: `p${index}` }]);
    await queue.publish([[request(2), { messageId: 'loud', priority: 9 }]]);
    await queue.publish(parts);
    const rig = await startRig({
      tenants: { acme: { repliesPerInbound: 200 } },
      numbers: { shop: { pair: { burst: 200 } } },
    });
    await rig.sender.recordInbound({ number: 'shop', from: person(1) });
    Object.assign(rig.config, consuming('mixed'));
    await rig.restart();

    await expect.poll(() => rig.mock.accepted.length).toBe(151);
    expect(rig.mock.accepted.flatMap(({ body }) => body.text?.body ?? [])).toEqual(range(150).map(String));
    expect(await rig.all({ lane: 'interactive' })).toHaveLength(150);
    expect(await rig.all({ lane: 'bulk' })).toMatchObject([{ to: person(2), laneReason: 'template' }]);
  });

  test('sends one message for one id, and twins without an id both', async () => {
    const queue = await declare('keys');
    const keyed = request(2, { idempotencyKey: 'mine' });
    await queue.publish([
      ...range(2).map(() => [request(1), { messageId: 'same' }]),
      ...range(2).map((index) => [keyed, { messageId: `random${index}` }]),
      ...range(2).map(() => [request(3)]),
    ]);
    const rig = await startRig(consuming('keys'));
    await expect.poll(() => rig.all()).toHaveLength(4);
    await queue.publish([[request(3)]]);
    await expect.poll(async () => (await rig.all()).map(({ to }) => to)).toEqual([3, 3, 3, 2, 1].map(person));
    expect(await queue.dead()).toBe(0);
  });

  test('dead-letters bad messages alone, and logs why without quoting them', async () => {
    const queue = await declare('bad');
    const bad = [
      ['secret words', 'not JSON'],
      ['[]', 'Write an object'],
      [request(1, { to: '+4477' }), 'to is too short'],
      [request(1, { from: 'desk' }), 'not a number of tenant acme'],
      [request(1, { tenant: 'bank' }), 'tenant is not'],
      [request(1, { idempotencyKey: 'good0' }), 'already used'],
      [request(1, { expiresAt: '2001-01-01T00:00:00Z' }), 'in the past'],
      ['x'.repeat(1024 * 1024 + 1), 'is over'],
    ];
    await queue.publish(
      bad.flatMap(([body], index) => [
        [request(100 + index), { messageId: `good${index}` }],
        [body, { messageId: `bad${index}` }],
      ]),
    );
    const rig = await startRig(consuming('bad'));

    await expect.poll(queue.dead).toBe(bad.length);
    await expect.poll(() => rig.mock.accepted).toHaveLength(bad.length);
    expect(rig.logs.filter(({ message }) => message === 'a delivery was rejected')).toMatchObject(
      bad.map(([, cause], index) => ({ messageId: `bad${index}`, cause: expect.stringContaining(cause) })),
    );
    expect(JSON.stringify(rig.logs)).not.toMatch(/secret words|\+4477\b|guest/);
  });

  test('holds at most prefetch while a tenant is full, rejects none, and lets another queue pass', async () => {
    const [bulk, codes] = await Promise.all([declare('full'), declare('codes')]);
    await bulk.publish(range(100).map((index) => [request(index, { sendAt: '2099-01-01T00:00:00Z' })]));
    const queues = [
      { name: 'full', tenant: 'acme' },
      { name: 'codes', tenant: 'bank' },
    ];
    const rig = await startRig({
      rabbitmq: { url: rabbit.url, prefetch: 20, queues },
      tenants: { acme: { maxQueued: 5 } },
    });
    await expect
      .poll(() => queuesOf(rig))
      .toMatchObject([{ name: 'full', connected: true, ready: 75, unacknowledged: 20 }, {}]);
    await codes.publish([[request(500, { content: template('login_code') })]]);
    await expect.poll(() => rig.all({ tenant: 'bank' })).toMatchObject([{ lane: 'critical', state: 'accepted' }]);

    await rig.restart();
    await rig.reload({ tenants: { acme: { maxQueued: 1000 } } });
    await expect
      .poll(async () => (await rig.all({ tenant: 'acme' })).map(({ to }) => to).reverse())
      .toEqual(range(100).map(person));
    expect(await bulk.dead()).toBe(0);
  });

  test('waits for a queue that is missing, or is deleted and declared again', async () => {
    const rig = await startRig(consuming('late'));
    await expect
      .poll(() => rig.logs)
      .toContainEqual(expect.objectContaining({ cause: expect.stringContaining('NOT_FOUND') }));
    expect(await queuesOf(rig)).toMatchObject([{ connected: false, ready: null }]);
    for (const index of [1, 2]) {
      const queue = await declare('late');
      await queue.publish([[request(index)]]);
      await expect.poll(() => rig.mock.accepted).toHaveLength(index);
      await queue.channel.deleteQueue('late');
    }
  });

  test('loses and duplicates nothing when fairlane is killed in mid-run', async () => {
    const count = 4000;
    await (await declare('killed')).publish(backlog(count));
    const rig = await startRig();
    await rig.sender.stop();
    // The quota keeps the intake in step with the sending, so the kill finds deliveries in every stage.
    Object.assign(rig.config, consuming('killed'));
    const daemon = await startDaemon({ ...rig.config, tenants: { ...rig.config.tenants, acme: { maxQueued: 1000 } } });
    await expect.poll(() => rig.mock.accepted.length, { interval: 2 }).toBeGreaterThan(300);
    await daemon.signal('SIGKILL');
    expect(rig.mock.accepted.length).toBeLessThan(count - 1000);
    await rig.start();

    await expectDrained(rig);
    await expect.poll(async () => (await rig.sender.listMessages({ state: 'queued', limit: 1 })).data).toEqual([]);
    await rig.restart();
    const stored = await rig.all();
    expect(stored.map(({ to }) => to).sort()).toEqual(range(count).map(person));
    const sent = new Set(rig.mock.requests.map(({ to }) => to));
    expect(rig.mock.requests).toHaveLength(sent.size);
    // What was about to be written at the kill is `unknown`, and is reported rather than sent again.
    expect(stored.filter(({ to, state }) => !sent.has(to) && state !== 'unknown')).toEqual([]);
  });

  test('loses and duplicates nothing when the broker is killed in mid-run, and starts while it is down', async () => {
    const count = 3000;
    // The broker writes a declaration to disk a few seconds late, so an early kill would lose the queue itself.
    await declare('outage');
    await rabbit.restart();
    await (await declare('outage')).publish(backlog(count));
    const rig = await startRig({ ...consuming('outage'), tenants: { acme: { maxQueued: 1000 } } });
    await expect.poll(() => rig.mock.accepted.length, { interval: 2 }).toBeGreaterThan(300);
    await rabbit.kill();
    await expect.poll(() => queuesOf(rig)).toMatchObject([{ connected: false }]);
    expect((await rig.all()).length).toBeLessThan(count);

    const latecomer = await startRig(consuming('outage'));
    await latecomer.until(await latecomer.send(), 'accepted');
    await latecomer.sender.stop();
    await rabbit.restart();

    await expectDrained(rig);
    await expect.poll(() => rig.mock.requests.length).toBeGreaterThanOrEqual(count);
    expect(await rig.all()).toHaveLength(count);
    expect(rig.mock.requests.map(({ to }) => to).sort()).toEqual(range(count).map(person));
  }, 120_000);
});
