import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { isInstalled, launch } from './programs.js';

const KCAT = '/usr/bin/kcat';

export const hasKafka = isInstalled(existsSync(KCAT), 'kcat', 'kcat');

/** librdkafka's mock cluster, on a loopback port of its choice. It makes a topic of four partitions on first use. */
export async function startKafka() {
  const kcat = launch(KCAT, ['-C', '-b', '127.0.0.1:1', '-t', 'idle', '-X', 'test.mock.num.brokers=1']);
  const announced = () => /replaced with (127\.0\.0\.1:\d+)/.exec(kcat.output)?.[1];
  while (!announced() && !kcat.hasEnded) await sleep(20);
  const address = announced();
  if (!address) throw new Error(`kcat did not start:\n${kcat.output}`);
  return {
    publish(topic, lines, { partition = 0, codec = 'none' } = {}) {
      const producer = promisify(execFile)(KCAT, ['-P', '-b', address, '-t', topic, '-p', `${partition}`, '-z', codec]);
      producer.child.stdin.end(lines.join('\n'));
      return producer;
    },
    /** The settings that consume `{ topic: tenant }`. */
    config: (topics, groupId = Object.keys(topics)[0]) => ({
      kafka: {
        brokers: [address],
        groupId,
        topics: Object.entries(topics).map(([name, tenant]) => ({ name, tenant })),
      },
    }),
    stop: () => kcat.kill(),
  };
}
