import type { Message, SQS } from '@aws-sdk/client-sqs';
import type { SqsSettings } from '../../core/settings.js';
import { type Broker, type Inbox, LONGEST_RUN, load } from './broker.js';

/** The most that one call takes or deletes. */
const PER_CALL = 10;
const LONG_POLL_SECONDS = 20;
const TIMEOUTS = { connectionTimeout: 10_000, socketTimeout: (LONG_POLL_SECONDS + 10) * 1000 };

export async function openSqs({ region, endpoint, queues }: SqsSettings, cutOff: AbortSignal): Promise<Broker> {
  const { SQS } = await load<typeof import('@aws-sdk/client-sqs')>('@aws-sdk/client-sqs', 'sqs');
  return {
    queues: queues.map(({ url, tenant }) => {
      // A client each, so that one queue's calls never wait for another's sockets.
      const client = new SQS({ region: region ?? regionIn(url), endpoint, requestHandler: TIMEOUTS });
      cutOff.addEventListener('abort', () => client.destroy());
      const name = url.slice(url.lastIndexOf('/') + 1);
      return { broker: 'sqs', name, tenant, consume: (inbox) => consume(client, url, inbox) };
    }),
  };
}

function regionIn(url: string): string | undefined {
  return /^https:\/\/sqs\.([a-z\d-]+)\.amazonaws\./.exec(url)?.[1];
}

async function consume(client: SQS, QueueUrl: string, inbox: Inbox): Promise<void> {
  inbox.connected(async () => {
    const request = { QueueUrl, AttributeNames: ['ApproximateNumberOfMessages' as const] };
    const { Attributes } = await client.getQueueAttributes(request, { abortSignal: inbox.closed });
    return Number(Attributes?.ApproximateNumberOfMessages);
  });
  // A backlog is taken by several calls at once. An idle queue costs one long poll.
  for (let wanted = PER_CALL; ; ) {
    const batches = await receive(client, QueueUrl, Math.min(wanted, await inbox.untilRoom()), inbox.closed);
    const messages = batches.flat();
    inbox.unacknowledged = messages.length;
    await inbox.store(
      messages.map(({ Body = '', MessageId: id }) => ({ body: Buffer.from(Body), id, key: `sqs:${id}` })),
    );
    await Promise.all(batches.map((batch) => remove(client, QueueUrl, batch)));
    inbox.unacknowledged = 0;
    wanted = messages.length < PER_CALL ? PER_CALL : Math.min(LONGEST_RUN, 2 * messages.length);
  }
}

/** A FIFO queue gives a group to one call at a time, so the order of the batches does not matter. */
async function receive(client: SQS, QueueUrl: string, most: number, abortSignal: AbortSignal): Promise<Message[][]> {
  // Of several calls, one that waited would hold up what the others have brought.
  const WaitTimeSeconds = most > PER_CALL ? 0 : LONG_POLL_SECONDS;
  const calls = Array.from({ length: Math.ceil(most / PER_CALL) }, (_, index) => {
    const MaxNumberOfMessages = Math.min(PER_CALL, most - index * PER_CALL);
    return client.receiveMessage({ QueueUrl, MaxNumberOfMessages, WaitTimeSeconds }, { abortSignal });
  });
  return (await Promise.all(calls)).flatMap(({ Messages }) => (Messages?.length ? [Messages] : []));
}

async function remove(client: SQS, QueueUrl: string, messages: Message[]): Promise<void> {
  const Entries = messages.map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle }));
  const [failure] = (await client.deleteMessageBatch({ QueueUrl, Entries })).Failed ?? [];
  if (failure) throw new Error(`a stored message could not be deleted (${failure.Code})`);
}
