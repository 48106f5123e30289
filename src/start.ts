import { Service, type ServiceOptions } from './api/service.js';
import type { Config } from './config/schema.js';
import type { Route } from './http/route.js';
import { type Face, Sender, shutDown } from './sender.js';

/** Opens the store and starts sending. It installs no signal handlers and never exits the process. */
export async function start(config: Config, options: ServiceOptions = {}): Promise<Sender> {
  return open(await Service.start(config, options));
}

/** Puts the configured faces on a service. Each is loaded only if it is wanted. */
export async function open(service: Service, extraRoutes: Route[] = []): Promise<Sender> {
  const { listen, rabbitmq } = service.settings;
  const faces: Face[] = [];
  try {
    const http = listen && (await (await import('./http/server.js')).listen(service, listen, extraRoutes));
    if (http) faces.push(http);
    if (rabbitmq) faces.push(await (await import('./rabbitmq/intake.js')).consumeQueues(service, rabbitmq));
    return new Sender(service, faces, http?.url);
  } catch (error) {
    await shutDown(service, faces);
    throw error;
  }
}
