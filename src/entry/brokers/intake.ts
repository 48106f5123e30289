import { setMaxListeners } from 'node:events';
import type { Service } from '../../service/service.js';
import { type Broker, pause } from './broker.js';
import { Consumer } from './consumer.js';
import { openKafka } from './kafka.js';
import { openRabbit } from './rabbitmq.js';
import { openSqs } from './sqs.js';

/** After this long, a stop cuts off a broker that does not answer. */
const CLOSE_MS = 5000;

/** Resolves without waiting for the brokers, which may be down. */
export async function consumeBrokers(service: Service): Promise<{ close(): Promise<void> }> {
  const { kafka, sqs, rabbitmq } = service.settings;
  const cutOff = new AbortController();
  setMaxListeners(0, cutOff.signal);
  const brokers: Broker[] = [];
  if (kafka) brokers.push(await openKafka(kafka, cutOff.signal));
  if (sqs) brokers.push(await openSqs(sqs, cutOff.signal));
  // Last, because it connects at once, and the others may lack their package.
  if (rabbitmq) brokers.push(await openRabbit(rabbitmq, cutOff.signal, service.log));
  const consumers = brokers.flatMap(({ queues }) => queues.map((queue) => new Consumer(service, queue)));
  service.queues = () => consumers.map((consumer) => consumer.status());

  return {
    async close() {
      const timeUp = pause(CLOSE_MS, cutOff.signal);
      await Promise.race([timeUp, Promise.all(consumers.map((consumer) => consumer.stop()))]);
      await Promise.race([timeUp, Promise.all(brokers.map((broker) => broker.close?.()))]);
      cutOff.abort();
    },
  };
}
