import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { isInstalled, launch } from '../support/programs.js';
import { range, startRig, template } from '../support/rig.js';
import { bodyOf, queuesOf, request, testIntake } from './suite.js';

const KCAT = '/usr/bin/kcat';
let cluster: Awaited<ReturnType<typeof startCluster>>;

/** librdkafka's mock cluster, on a loopback port of its choice. It makes a topic of four partitions on first use. */
async function startCluster() {
  const kcat = launch(KCAT, ['-C', '-b', '127.0.0.1:1', '-t', 'idle', '-X', 'test.mock.num.brokers=1']);
  const address = () => /replaced with (127\.0\.0\.1:\d+)/.exec(kcat.output)?.[1];
  while (!address() && !kcat.hasEnded) await new Promise((resolve) => setTimeout(resolve, 20));
  if (!address()) throw new Error(`kcat did not start:\n${kcat.output}`);
  return { address: address(), stop: () => kcat.kill() };
}

function publish({ address }, topic, bodies, { partition = 0, codec = 'none' } = {}) {
  const kcat = promisify(execFile)(KCAT, ['-P', '-b', address, '-t', topic, '-p', `${partition}`, '-z', codec]);
  kcat.child.stdin.end(bodies.map(bodyOf).join('\n'));
  return kcat;
}

const declare = async (topic) => ({ publish: (bodies) => publish(cluster, topic, bodies) });

const config = (queues, { address } = cluster, groupId = Object.keys(queues)[0]) => ({
  kafka: { brokers: [address], groupId, topics: Object.entries(queues).map(([name, tenant]) => ({ name, tenant })) },
});

describe.skipIf(!isInstalled(existsSync(KCAT), 'kcat', 'kcat'))('the Kafka intake', () => {
  beforeAll(async () => {
    cluster = await startCluster();
    return cluster.stop;
  });

  testIntake({ broker: 'kafka', declare, config });

  test('reads each compression, knows an offset again, and does not take a recreated topic for a redelivery', async () => {
    const codecs = ['gzip', 'snappy', 'lz4', 'zstd'];
    const fill = (target) =>
      Promise.all(
        codecs.map((codec, partition) =>
          publish(
            target,
            'again',
            range(5).map(() => request(partition)),
            { partition, codec },
          ),
        ),
      );
    const other = await startCluster();
    onTestFinished(other.stop);
    await fill(cluster);
    await fill(other);
    const rig = await startRig();

    // A new group reads the same offsets again. The other cluster has the same bodies at the same offsets.
    for (const [target, groupId, count] of [
      [cluster, 'first', 20],
      [cluster, 'second', 20],
      [other, 'first', 40],
    ]) {
      Object.assign(rig.config, config({ again: 'acme' }, target, groupId));
      await rig.restart();
      await expect.poll(() => queuesOf(rig)).toMatchObject([{ ready: 0, unacknowledged: 0, rejected: 0 }]);
      expect(await rig.all()).toHaveLength(count);
    }

    await other.stop();
    await expect.poll(() => queuesOf(rig)).toMatchObject([{ connected: false }]);
    await rig.restart();
    await rig.until(await rig.send({ content: template() }), 'accepted');
  });
});
