import { getEventListeners } from 'node:events';
import { connect } from 'amqplib';
import type { RabbitSettings } from '../../core/settings.js';
import type { Service } from '../../service/service.js';
import { Consumer } from './consumer.js';

const CONNECT_TIMEOUT_MS = 10_000;
const RECONNECT = { initialDelay: 100, maxDelay: 5000 };
/** After this long, a stop cuts off a broker that does not answer. */
const CLOSE_MS = 5000;

/** Resolves without waiting for the broker, which may be down. */
export async function consumeQueues(
  service: Service,
  { url, prefetch, queues }: RabbitSettings,
): Promise<{ close(): Promise<void> }> {
  const { log } = service;
  const socket = new AbortController();
  const options = {
    noDelay: true,
    timeout: CONNECT_TIMEOUT_MS,
    signal: socket.signal,
    clientProperties: { connection_name: 'fairlane' },
    recovery: { ...RECONNECT, waitForConnect: false },
  };
  const broker = await connect(url, options);
  // Each error also closes the connection, and is logged here. Not the URL, which holds a password.
  broker.on('error', () => {});
  broker.on('reconnect-scheduled', ({ attempt, error }) => {
    // Node keeps a listener for every socket that was given the signal, and by now all of them are closed.
    for (const stale of getEventListeners(socket.signal, 'abort'))
      socket.signal.removeEventListener('abort', stale as () => void);
    if (attempt % 100 === 1) log.warn({ cause: error.message }, 'RabbitMQ cannot be reached, and will be tried again');
  });
  const consumers = queues.map((queue) => new Consumer(service, broker, queue, prefetch));
  service.queues = () => consumers.map((consumer) => consumer.status());

  return {
    async close() {
      const cutOff = setTimeout(() => socket.abort(), CLOSE_MS);
      await Promise.all(consumers.map((consumer) => consumer.stop()));
      await broker.close();
      clearTimeout(cutOff);
      socket.abort();
    },
  };
}
