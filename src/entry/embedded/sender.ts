import { EventEmitter } from 'node:events';
import type { Config } from '../../config/schema.js';
import { fetchGraph } from '../../features/graph/route.js';
import type { MessageView } from '../../features/messages/schemas.js';
import { receiveWebhook, type SignedWebhook } from '../../features/webhooks/operations.js';
import { OPERATIONS } from '../../service/operations.js';
import type { Reloaded, Service } from '../../service/service.js';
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

/** What only a program that embeds fairlane can do. */
class SenderBase extends EventEmitter<{ message: [MessageView] }> {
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
    // Reporting every change has a cost, so the store does it only while someone listens.
    const events = this as EventEmitter;
    events.on('newListener', (name) => name === 'message' && service.engine.watch(true));
    events.on('removeListener', () => this.listenerCount('message') === 0 && service.engine.watch(false));
    service.engine.client.on('notice', (notice) => {
      // On a tick of its own, so that a listener that throws cannot break off the store's other notices.
      if (notice.kind === 'message') queueMicrotask(() => this.emit('message', notice.view));
    });
  }

  /** Spares the constructor's own listeners, without which later ones would hear nothing. */
  override removeAllListeners(name: 'message' = 'message'): this {
    return super.removeAllListeners(name);
  }

  /** The Graph route as a `fetch`, to hand to a WhatsApp SDK. Each call carries a token or a key, as over HTTP. */
  readonly graphFetch = async (input: string | URL | Request, init?: RequestInit): Promise<Response> =>
    fetchGraph(this.#service, new Request(input, init));

  /** Hands over a webhook that the host's own server received. Answer the provider with 200 once it resolves. */
  receiveWebhook(webhook: SignedWebhook): Promise<void> {
    return receiveWebhook(this.#service, webhook);
  }

  /** Takes a new configuration, or reads the file again. One that is refused leaves the old one running. */
  reload(config?: Config): Promise<Reloaded> {
    return this.#service.reload(config);
  }

  /** Finishes the calls and requests in flight, then leaves no thread, timer or socket. Queued messages stay stored. */
  stop(): Promise<void> {
    this.#stopped ??= shutDown(this.#service, this.#intakes);
    return this.#stopped;
  }
}

export async function shutDown(service: Service, intakes: Intake[]): Promise<void> {
  service.stopping = true;
  await Promise.all([service.graphCallers, ...intakes].map((intake) => intake.close()));
  await service.stop();
}
