import { EventEmitter, getEventListeners, once } from 'node:events';
import type { Channel, ConsumeMessage } from 'amqplib';
import type { RabbitSettings } from '../../core/settings.js';
import type { Log } from '../../runtime/context.js';
import { type Broker, type Inbox, LONGEST_RUN } from './broker.js';
import { type Delivery, digestOf } from './delivery.js';

const CONNECT_TIMEOUT_MS = 10_000;
const RECONNECT = { initialDelay: 100, maxDelay: 5000 };
/** How often an idle subscription looks whether its tenant has filled up by other ways. */
const IDLE_MS = 1000;

export async function openRabbit(settings: RabbitSettings, cutOff: AbortSignal, log: Log): Promise<Broker> {
  const { connect } = await import('amqplib');
  const socket = new AbortController();
  cutOff.addEventListener('abort', () => socket.abort());
  const options = {
    noDelay: true,
    timeout: CONNECT_TIMEOUT_MS,
    signal: socket.signal,
    clientProperties: { connection_name: 'fairlane' },
    recovery: { ...RECONNECT, waitForConnect: false },
  };
  const connection = await connect(settings.url, options);
  // Each error also closes the connection, and is logged here. Not the URL, which holds a password.
  connection.on('error', () => {});
  connection.on('reconnect-scheduled', ({ attempt, error }) => {
    // Node keeps a listener for every socket that was given the signal, and by now all of them are closed.
    for (const stale of getEventListeners(socket.signal, 'abort'))
      socket.signal.removeEventListener('abort', stale as () => void);
    if (attempt % 100 === 1) log.warn({ cause: error.message }, 'RabbitMQ cannot be reached, and will be tried again');
  });

  return {
    queues: settings.queues.map((queue) => ({
      broker: 'rabbitmq',
      ...queue,
      // Waits for as long as the broker is down.
      consume: async (inbox) =>
        new QueueReader(await connection.createChannel(), queue.name, settings.prefetch, inbox).run(),
    })),
    close: () => connection.close(),
  };
}

/** Reads one queue on a channel of its own. */
class QueueReader {
  private readonly messages: ConsumeMessage[] = [];
  private readonly events = new EventEmitter();

  constructor(
    private readonly channel: Channel,
    private readonly name: string,
    private readonly prefetch: number,
    private readonly inbox: Inbox,
  ) {}

  async run(): Promise<void> {
    const { channel, inbox } = this;
    channel.on('error', (error) => inbox.close(error));
    channel.on('close', () => inbox.close(new Error('the channel was closed')));
    inbox.connected(async () => (await channel.checkQueue(this.name)).messageCount);
    const idle = setInterval(() => this.events.emit('wake'), IDLE_MS);
    try {
      for (;;) await this.subscribe(Math.min(this.prefetch, await inbox.untilRoom()));
    } catch (error) {
      inbox.close(error as Error);
    }
    clearInterval(idle);
    await channel.close().catch(() => {});
  }

  /** Each acknowledgement lets another delivery in, so this cancels before one that would pass the tenant's room. */
  private async subscribe(prefetch: number): Promise<void> {
    const { channel, inbox, messages } = this;
    await channel.prefetch(prefetch);
    const { consumerTag } = await channel.consume(this.name, (message) => this.add(message));
    let isSubscribed = true;
    while (isSubscribed || messages.length > 0) {
      if (messages.length === 0) await once(this.events, 'wake', { signal: inbox.closed });
      const run = messages.slice(0, LONGEST_RUN).map((message) => deliveryOf(message, this.name));
      const rejected = await inbox.store(run);
      if (isSubscribed && !this.suits(prefetch, await inbox.room())) {
        await channel.cancel(consumerTag);
        isSubscribed = false;
      }
      this.acknowledge(run.map((delivery) => rejected.has(delivery)));
    }
  }

  /** A prefetch that was lowered is raised again once the room has doubled. */
  private suits(prefetch: number, room: number): boolean {
    return room >= prefetch && (prefetch === this.prefetch || room < 2 * prefetch);
  }

  private add(message: ConsumeMessage | null): void {
    if (message) this.inbox.unacknowledged = this.messages.push(message);
    else this.inbox.close(new Error('the broker cancelled the consumer'));
    this.events.emit('wake');
  }

  /** A rejected one goes to the queue's dead-letter exchange. */
  private acknowledge(isRejected: boolean[]): void {
    let lastStored: ConsumeMessage | undefined;
    for (const [index, message] of this.messages.splice(0, isRejected.length).entries()) {
      if (isRejected[index]) this.channel.reject(message, false);
      else lastStored = message;
    }
    if (lastStored) this.channel.ack(lastStored, true);
    this.inbox.unacknowledged = this.messages.length;
  }
}

/** Its `priority` is the broker's business, and is not looked at. */
function deliveryOf({ content: body, properties, fields }: ConsumeMessage, queue: string): Delivery {
  const { messageId, timestamp } = properties;
  if (messageId) return { body, id: messageId, key: messageId };
  return { body, id: undefined, key: `amqp:${digestOf([queue, `${timestamp}`], body)}`, isFirst: !fields.redelivered };
}
