import { expect, onTestFinished, test } from 'vitest';
import { bodyOf, expectEachOnce, queuesOf, recipientsOf, request } from '../brokers/suite.js';
import { hasKafka, startKafka } from '../support/kafka.js';
import { person, range, startRig } from '../support/rig.js';

test.skipIf(!hasKafka)(
  'a node that joins takes Kafka partitions over, in order and with no loss or repeat',
  async () => {
    const kafka = await startKafka();
    onTestFinished(kafka.stop);
    const partitions = range(4).map((partition) => range(100, partition * 100));
    for (const [partition, people] of partitions.entries())
      await kafka.publish(
        'shared',
        people.map((index) => bodyOf(request(index))),
        { partition },
      );
    const slow = { tenants: { acme: { maxQueued: 10 } }, numbers: { shop: { rate: 20 } } };
    const first = await startRig({ ...kafka.config({ shared: 'acme' }), ...slow });
    await expect.poll(() => first.mock.accepted.length).toBeGreaterThan(0);

    const second = await startRig(first.config);
    // It finds the tenant full only once it has partitions.
    await expect.poll(() => second.logs).toContainEqual(expect.objectContaining({ broker: 'kafka', queue: 'shared' }));
    expect((await queuesOf(first))[0].ready).toBeGreaterThan(0);
    for (const node of [first, second])
      await node.reload({ tenants: { acme: { maxQueued: 1000 } }, numbers: { shop: { rate: 1000 } } });

    await expectEachOnce(first, 400);
    const stored = await recipientsOf(first);
    for (const people of partitions.map((indexes) => indexes.map(person)))
      expect(stored.filter((to) => people.includes(to))).toEqual(people);
  },
);
