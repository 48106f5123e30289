import { randomUUID, timingSafeEqual } from 'node:crypto';
import type { SendRequest } from 'fairlane';
import Fastify from 'fastify';
import type { ApplicationProgram, PeerProgram } from '../compare/protocol.js';
import { expose } from '../harness/remote.js';
import { until } from '../harness/time.js';
import { sendBatches } from '../harness/traffic.js';
import { eventSignature, webhookSignature } from '../harness/webhooks.js';
import { Connections, Provider } from './work.js';

// What the user of a job queue would build. It does less than fairlane: it checks no message, keeps no rate, and
// stores a status only as the job that posts its event, without looking up its message.

export type Tasks = Record<string, (payload: never) => Promise<unknown>>;

export interface JobQueue {
  /** Resolves once the jobs are stored. */
  add(task: string, payloads: object[]): Promise<unknown>;
  isEmpty(): Promise<boolean>;
}

type OpenQueue = (serverUrl: string, tasks: Tasks, inFlight: number) => Promise<JobQueue>;

interface Status {
  id: string;
  status: string;
  recipient_id: string;
}

interface Webhook {
  entry: { changes: { value: { statuses: Status[] } }[] }[];
}

function eventOf({ id: providerId, status, recipient_id: to }: Status) {
  return { id: randomUUID(), type: `message.${status}`, timestamp: new Date().toISOString(), data: { providerId, to } };
}

type Event = ReturnType<typeof eventOf>;

/** Items that come while one group is being stored share the next. */
function inGroups<Item>(store: (items: Item[]) => Promise<unknown>): (items: Item[]) => Promise<unknown> {
  const group: Item[] = [];
  let stored: Promise<unknown> = Promise.resolve();
  return (items) => {
    if (group.length === 0) stored = stored.then(() => new Promise(setImmediate)).then(() => store(group.splice(0)));
    group.push(...items);
    return stored;
  };
}

function eventPoster(url: string): (event: Event) => Promise<unknown> {
  const connections = new Connections(url);
  return ({ id, ...event }) => {
    const [body, timestamp] = [JSON.stringify(event), String(Math.floor(Date.now() / 1000))];
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': eventSignature(id, timestamp, body),
    };
    return connections.post('', headers, body);
  };
}

function serve(queue: JobQueue, addEvents: (events: Event[]) => Promise<unknown>): Promise<string> {
  const server = Fastify();
  server.addContentTypeParser('application/json', { parseAs: 'string' }, (_, body, done) => done(null, body));
  server.post<{ Body: string }>('/v1/messages/batch', async ({ body }) => {
    await queue.add('send', JSON.parse(body).messages);
    return {};
  });
  server.post<{ Body: string }>('/webhooks/main', async ({ body, headers }, reply) => {
    const signature = Buffer.from(String(headers['x-hub-signature-256']));
    if (!timingSafeEqual(signature, Buffer.from(webhookSignature(body)))) return reply.code(401).send();
    const { entry }: Webhook = JSON.parse(body);
    await addEvents(entry.flatMap(({ changes }) => changes.flatMap(({ value }) => value.statuses.map(eventOf))));
    return '';
  });
  return server.listen({ host: '127.0.0.1', port: 0 });
}

export function exposeApplication(open: OpenQueue): void {
  let queue: JobQueue;
  let provider: Provider;
  expose<PeerProgram & ApplicationProgram>({
    async start({ serverUrl, baseUrl }, inFlight) {
      provider = new Provider(baseUrl);
      queue = await open(serverUrl, { send: (message) => provider.post(message) }, inFlight);
    },
    async sendAll(load) {
      await sendBatches(load, (batch) => queue.add('send', batch));
      // The server is not asked until the last job has run, so asking costs the peer nothing.
      await until('the last result', async () => provider.answered >= load.count && (await queue.isEmpty()), 300_000);
    },
    async serve({ serverUrl, baseUrl }, inFlight, eventsUrl) {
      provider = new Provider(baseUrl);
      const addEvents = inGroups<Event>((events) => queue.add('event', events));
      const send = async (message: SendRequest): Promise<unknown> =>
        addEvents([eventOf({ id: await provider.post(message), status: 'accepted', recipient_id: message.to })]);
      queue = await open(serverUrl, { send, event: eventPoster(eventsUrl) }, inFlight);
      return serve(queue, addEvents);
    },
  });
}
