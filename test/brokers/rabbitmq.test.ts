import { connect } from 'amqplib';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { isInstalled } from '../support/programs.js';
import { findRabbit, startRabbit } from '../support/rabbitmq.js';
import { person, range, startRig } from '../support/rig.js';
import { bodyOf, expectEachOnce, queuesOf, recipientsOf, request, testIntake } from './suite.js';

let rabbit: Awaited<ReturnType<typeof startRabbit>>;

const config = (queues) => ({
  rabbitmq: { url: rabbit.url, queues: Object.entries(queues).map(([name, tenant]) => ({ name, tenant })) },
});

const ARGUMENTS = { full: { 'x-queue-type': 'quorum', 'x-delivery-limit': 0 }, ids: { 'x-max-priority': 9 } };

/** Declares a durable queue, whose rejected messages go to another. */
async function declare(name) {
  const connection = await connect(rabbit.url);
  connection.on('error', () => {});
  onTestFinished(() => connection.close().catch(() => {}));
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue(`${name}.dead`);
  await channel.assertQueue(name, {
    deadLetterExchange: '',
    deadLetterRoutingKey: `${name}.dead`,
    arguments: ARGUMENTS[name],
  });
  return {
    channel,
    /** Resolves once the broker has them on disk. By default, every other one has no messageId. */
    publish(bodies, propertiesOf = (index) => (index % 2 ? { messageId: `${name}${index}` } : {})) {
      for (const [index, body] of bodies.entries())
        channel.sendToQueue(name, Buffer.from(bodyOf(body)), { persistent: true, ...propertiesOf(index) });
      return channel.waitForConfirms();
    },
    dead: async () => (await channel.checkQueue(`${name}.dead`)).messageCount,
  };
}

describe.skipIf(!isInstalled(findRabbit(), 'RabbitMQ', 'rabbitmq-server'))('the RabbitMQ intake', () => {
  beforeAll(async () => {
    rabbit = await startRabbit();
    // The broker writes a declaration to disk a few seconds late, so the kill in the last test would lose a new queue.
    const connection = await connect(rabbit.url);
    await (await connection.createChannel()).assertQueue('outage', {
      deadLetterExchange: '',
      deadLetterRoutingKey: 'outage.dead',
    });
    await connection.close();
    return () => rabbit.stop();
  });

  testIntake({ broker: 'rabbitmq', declare, config });

  test('sends one message for one id and twins without an id both, ignores priority, and dead-letters', async () => {
    const queue = await declare('ids');
    await queue.publish([request(1), request(1)], () => ({ messageId: 'same', priority: 9 }));
    await queue.publish([request(3), 'x'.repeat(1024 * 1024 + 1), request(3)], () => ({}));
    const rig = await startRig(config({ ids: 'acme' }));
    await expect.poll(() => rig.all()).toHaveLength(3);
    await queue.publish([request(3)]);
    await expect.poll(() => recipientsOf(rig, { lane: 'bulk' })).toEqual([1, 3, 3, 3].map(person));
    await expect.poll(queue.dead).toBe(1);
    expect((await rig.sender.listRejected()).data).toMatchObject([{ code: 'too_large', body: 'x'.repeat(65_536) }]);
  });

  test('sets aside a redelivered twin without an id, where it can be found', async () => {
    const queue = await declare('twins');
    await queue.publish([request(1), request(1), request(2)], () => ({}));
    for (const _ of range(3)) await queue.channel.get('twins');
    await queue.channel.recover();
    const rig = await startRig(config({ twins: 'acme' }));
    await expect.poll(queue.dead).toBe(1);
    await expect.poll(() => recipientsOf(rig)).toEqual([1, 2].map(person));
    expect((await rig.sender.listRejected()).data).toMatchObject([
      { code: 'possible_duplicate', body: bodyOf(request(1)) },
    ]);
    expect(rig.logs).toContainEqual(expect.objectContaining({ code: 'possible_duplicate' }));
  });

  test('waits for a queue that is missing, or is deleted and declared again', async () => {
    const rig = await startRig(config({ late: 'acme' }));
    await expect
      .poll(() => rig.logs)
      .toContainEqual(expect.objectContaining({ cause: expect.stringContaining('NOT_FOUND') }));
    expect(await queuesOf(rig)).toMatchObject([{ connected: false, ready: null }]);
    for (const index of [1, 2]) {
      const queue = await declare('late');
      await queue.publish([request(index)]);
      await expect.poll(() => rig.mock.accepted).toHaveLength(index);
      await queue.channel.deleteQueue('late');
    }
  });

  test('loses and duplicates nothing when the broker is killed in mid-run, and starts while it is down', async () => {
    const count = 1200;
    await (await declare('outage')).publish(range(count).map((index) => request(index)));
    const rig = await startRig({ ...config({ outage: 'acme' }), tenants: { acme: { maxQueued: 300 } } });
    await expect.poll(() => rig.mock.accepted.length, { interval: 2 }).toBeGreaterThan(200);
    await rabbit.kill();
    await expect.poll(() => queuesOf(rig)).toMatchObject([{ connected: false }]);
    expect((await rig.all()).length).toBeLessThan(count);

    const latecomer = await startRig(config({ outage: 'acme' }));
    await latecomer.until(await latecomer.send(), 'accepted');
    await latecomer.sender.stop();
    await rabbit.restart();
    await expectEachOnce(rig, count);
    expect(rig.mock.requests).toHaveLength(count);
  }, 120_000);
});
