import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hasKafka, startKafka } from '../support/kafka.js';
import { range, startRig, template } from '../support/rig.js';
import { bodyOf, queuesOf, request, testIntake } from './suite.js';

let kafka: Awaited<ReturnType<typeof startKafka>>;

describe.skipIf(!hasKafka)('the Kafka intake', () => {
  beforeAll(async () => {
    kafka = await startKafka();
    return kafka.stop;
  });

  testIntake({
    broker: 'kafka',
    declare: async (topic) => ({ publish: (bodies) => kafka.publish(topic, bodies.map(bodyOf)) }),
    config: (topics) => kafka.config(topics),
  });

  test('reads each compression, knows an offset again, and does not take a recreated topic for a redelivery', async () => {
    const recreated = await startKafka();
    onTestFinished(recreated.stop);
    for (const cluster of [kafka, recreated]) {
      for (const [partition, codec] of ['gzip', 'snappy', 'lz4', 'zstd'].entries())
        await cluster.publish(
          'again',
          range(5).map(() => bodyOf(request(partition))),
          { partition, codec },
        );
    }
    const rig = await startRig();
    const storedAfter = async (cluster, groupId) => {
      Object.assign(rig.config, cluster.config({ again: 'acme' }, groupId));
      await rig.restart();
      await expect.poll(() => queuesOf(rig)).toMatchObject([{ ready: 0, unacknowledged: 0, rejected: 0 }]);
      return (await rig.all()).length;
    };
    expect(await storedAfter(kafka, 'first')).toBe(20);
    expect(await storedAfter(kafka, 'second')).toBe(20);
    expect(await storedAfter(recreated, 'first')).toBe(40);

    await recreated.stop();
    await expect.poll(() => queuesOf(rig)).toMatchObject([{ connected: false }]);
    await rig.restart();
    await rig.until(await rig.send({ content: template() }), 'accepted');
  });
});
