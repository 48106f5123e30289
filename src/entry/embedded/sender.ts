import { EventEmitter } from 'node:events';
import type { Event } from '../../features/events/schemas.js';
import { fetchGraph } from '../../features/graph/route.js';
import type { MessageView } from '../../features/messages/schemas.js';
import { receiveWebhook, type SignedWebhook } from '../../features/webhooks/operations.js';
import { OPERATIONS } from '../../service/operations.js';
import type { Service } from '../../service/service.js';
import { type Methods, methodsOf } from './methods.js';

/** A way in, other than this object: the HTTP server, a broker's consumer. It is closed before the service stops. */
export interface Intake {
  close(): Promise<void>;
}

/** A running fairlane. It has a method for each operation of the HTTP API, which runs with the admin's rights. */
export type Sender = SenderBase & Methods<typeof OPERATIONS>;

export function createSender(service: Service, intakes: Intake[], url: string | undefined): Sender {
  return Object.assign(new SenderBase(service, intakes, url), methodsOf(service, OPERATIONS));
}

interface SenderEvents {
  /** Each change of a message's state, `queued` and `sending` too. */
  message: [MessageView];
  /** Each event of each tenant that happens on this node, whatever the tenant's `events` setting is. */
  event: [Event & { tenant: string }];
}

/** What only a program that embeds fairlane can do. */
class SenderBase extends EventEmitter<SenderEvents> {
  /** Where the HTTP API is, if `listen` was given. */
  readonly url: string | undefined;
  readonly #service: Service;
  readonly #intakes: Intake[];
  #stopped: Promise<void> | undefined;

  constructor(service: Service, intakes: Intake[], url: string | undefined) {
    super();
    this.url = url;
    this.#service = service;
    this.#intakes = intakes;
    const listen = (added?: string): void => {
      const has = (name: keyof SenderEvents): boolean => name === added || this.listenerCount(name) > 0;
      service.engine.delivery.listen({ message: has('message'), event: has('event') });
    };
    (this as EventEmitter).on('newListener', listen).on('removeListener', () => listen());
    service.engine.client.on('notice', (notice) => {
      // On a tick of its own, so that a listener that throws cannot break off the store's other notices.
      if (notice.kind === 'message') queueMicrotask(() => this.emit('message', notice.view));
      if (notice.kind === 'event')
        queueMicrotask(() => this.emit('event', { id: notice.id, tenant: notice.tenant, ...JSON.parse(notice.body) }));
    });
  }

  /** Spares the constructor's own listeners, without which later ones would hear nothing. */
  override removeAllListeners(name?: keyof SenderEvents): this {
    for (const each of name ? [name] : (['message', 'event'] as const)) super.removeAllListeners(each);
    return this;
  }

  /** The Graph route as a `fetch`, to hand to a WhatsApp SDK. Each call carries a token or a key, as over HTTP. */
  readonly graphFetch = async (input: string | URL | Request, init?: RequestInit): Promise<Response> =>
    fetchGraph(this.#service, new Request(input, init));

  /** Hands over a webhook that the host's own server received. Answer the provider with 200 once it resolves. */
  receiveWebhook(webhook: SignedWebhook): Promise<void> {
    return receiveWebhook(this.#service, webhook);
  }

  /** Finishes the calls and requests in flight, then leaves no thread, timer or socket. Queued messages stay stored. */
  stop(): Promise<void> {
    this.#stopped ??= shutDown(this.#service, this.#intakes);
    return this.#stopped;
  }
}

export async function shutDown(service: Service, intakes: Intake[]): Promise<void> {
  service.stopping = true;
  const waiting = [service.graphCallers, service.engine.delivery.readers];
  await Promise.all([...waiting, ...intakes].map((intake) => intake.close()));
  await service.stop();
}
