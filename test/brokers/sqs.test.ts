import { randomUUID } from 'node:crypto';
import { SQS } from '@aws-sdk/client-sqs';
import { buildApp } from 'fauxqs';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { person, range, startRig } from '../support/rig.js';
import { bodyOf, queuesOf, recipientsOf, request, testIntake } from './suite.js';

const region = 'us-east-1';
let endpoint: string;
let client: SQS;
/** Makes the emulator answer each delete with an error. */
let refusesDeletes = false;

const STANDARD = ['killed', 'again'];
/** As the emulator names it. Calls go to the endpoint. */
const urlOf = (name) =>
  `${endpoint.replace('127.0.0.1', `sqs.${region}.localhost`)}/000000000000/${name}${STANDARD.includes(name) ? '' : '.fifo'}`;
const config = (queues) => ({
  sqs: { region, endpoint, queues: Object.entries(queues).map(([name, tenant]) => ({ url: urlOf(name), tenant })) },
});

async function declare(name) {
  const QueueUrl = urlOf(name);
  const isFifo = QueueUrl.endsWith('.fifo');
  const Attributes = isFifo ? { FifoQueue: 'true' } : { VisibilityTimeout: '1' };
  if (name === 'full') {
    await declare('dead');
    const deadLetterTargetArn = `arn:aws:sqs:${region}:000000000000:dead.fifo`;
    Attributes.RedrivePolicy = JSON.stringify({ deadLetterTargetArn, maxReceiveCount: 1 });
  }
  await client.createQueue({ QueueName: QueueUrl.split('/').at(-1), Attributes });
  const entryOf = (body, index) => ({
    Id: String(index),
    MessageBody: bodyOf(body),
    ...(isFifo && { MessageGroupId: 'one', MessageDeduplicationId: randomUUID() }),
  });
  return {
    async publish(bodies) {
      for (let start = 0; start < bodies.length; start += 10)
        await client.sendMessageBatch({ QueueUrl, Entries: bodies.slice(start, start + 10).map(entryOf) });
    },
  };
}

describe('the SQS intake', () => {
  beforeAll(async () => {
    // The daemon inherits these too.
    vi.stubEnv('AWS_ACCESS_KEY_ID', 'dummy');
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'dummy');
    vi.stubEnv('AWS_PROFILE', undefined);
    vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
    const emulator = buildApp({ logger: false });
    emulator.addHook('onRequest', async ({ headers }, reply) => {
      if (refusesDeletes && headers['x-amz-target']?.includes('Delete'))
        return reply.code(403).send({ message: 'No.' });
    });
    endpoint = await emulator.listen({ host: '127.0.0.1', port: 0 });
    client = new SQS({ region, endpoint });
    return () => emulator.close().finally(() => vi.unstubAllEnvs());
  });

  testIntake({ broker: 'sqs', declare, config });

  test('erasure and retention reach what was set aside', async () => {
    await (await declare('private')).publish([`{"to": "${person(1)}", broken`, request(2, { from: 'desk' })]);
    const rig = await startRig(config({ private: 'acme' }));
    const rejected = async () => (await rig.sender.listRejected()).data;
    await expect.poll(rejected).toHaveLength(2);
    await rig.sender.eraseContact({ contact: person(2), tenant: 'bank' });
    await rig.sender.eraseContact({ contact: person(1) });
    expect(await rejected()).toMatchObject([{ body: expect.stringContaining(person(2)) }]);
    rig.config.retention = '1s';
    await rig.restart();
    await expect.poll(rejected).toEqual([]);
  });

  test('waits for a missing queue, and knows a message that comes again by its id', async () => {
    const rig = await startRig(config({ again: 'acme' }));
    const troubles = () => rig.logs.filter(({ message }) => message.includes('cannot be consumed'));
    await expect.poll(troubles).toMatchObject([{ cause: expect.stringContaining('does not exist') }]);
    refusesDeletes = true;
    await (await declare('again')).publish(range(3).map(() => request(1)));
    await expect.poll(troubles).toContainEqual(expect.objectContaining({ cause: 'No.' }));
    refusesDeletes = false;

    const left = async () => {
      const { Attributes } = await client.getQueueAttributes({ QueueUrl: urlOf('again'), AttributeNames: ['All'] });
      return Number(Attributes.ApproximateNumberOfMessages) + Number(Attributes.ApproximateNumberOfMessagesNotVisible);
    };
    await expect.poll(left).toBe(0);
    expect(await recipientsOf(rig)).toEqual([1, 1, 1].map(person));
    expect(await queuesOf(rig)).toMatchObject([{ name: 'again', rejected: 0 }]);
  });
});
