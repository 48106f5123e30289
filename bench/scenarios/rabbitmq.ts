import { randomUUID } from 'node:crypto';
import { type ConfirmChannel, connect } from 'amqplib';
import type { SendRequest } from 'fairlane';
import { startDaemon } from '../harness/fairlane.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { sendReplies } from '../harness/replies.js';
import type { Scenario } from '../harness/scenario.js';
import { startRabbit } from '../harness/servers.js';
import { perSecond } from '../harness/statistics.js';
import { nowMs } from '../harness/time.js';
import { sendBatches, tenantName } from '../harness/traffic.js';
import { reportWaits, waitsMsOf } from '../harness/waits.js';

function publish(channel: ConfirmChannel, queue: string, messages: SendRequest[]): Promise<void> {
  for (const message of messages) {
    channel.sendToQueue(queue, Buffer.from(JSON.stringify(message)), { persistent: true, messageId: randomUUID() });
  }
  return channel.waitForConfirms();
}

export const rabbitmq: Scenario = {
  about: 'What a reply in one RabbitMQ queue waits while 200,000 bulk messages are taken from another',
  async run({ scope, scale, report }) {
    const url = await startRabbit(scope);
    const connection = await connect(url, { noDelay: true });
    scope.defer(() => connection.close());
    const channel = await connection.createConfirmChannel();
    const queues = ['bulk', 'replies'].map((name) => ({ name, tenant: tenantName(0) }));
    for (const { name } of queues) await channel.assertQueue(name, { durable: true });
    await sendBatches({ count: scale(200_000, 5000), numbers: 1 }, (batch) => publish(channel, 'bulk', batch));

    const provider = await startCounter(scope, { latencyMs: 100 });
    const fairlane = await startDaemon(scope, { provider, numbers: 1, rate: 1000, rabbitmq: { url, queues } });
    await fairlane.run('openConversations');
    const replyFor = (seconds: number) =>
      sendReplies((reply) => publish(channel, 'replies', [reply]), { perSecond: 60, seconds });
    const waiting = async () => ({ count: (await channel.checkQueue('bulk')).messageCount, atMs: nowMs() });
    await replyFor(scale(2, 1));

    const before = await waiting();
    const departures = await replyFor(scale(6, 1));
    const after = await waiting();
    reportWaits(report, await waitsMsOf(departures, provider), { p99: 100 });
    report('bulk taken meanwhile', perSecond(before.count - after.count, after.atMs - before.atMs), '/s');
    report('bulk still in the broker at the end', after.count, '');
    await checkSentOnce(provider);
  },
};
