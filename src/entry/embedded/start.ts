import type { Config } from '../../config/schema.js';
import { Service, type ServiceOptions } from '../../service/service.js';
import type { HttpRoute } from '../http/route.js';
import { createSender, type Intake, type Sender, shutDown } from './sender.js';

/** Opens the store and starts sending. It installs no signal handlers and never exits the process. */
export async function start(config: Config, options: ServiceOptions = {}): Promise<Sender> {
  return open(await Service.start(config, options));
}

/** Puts the configured intakes on a service. Each is loaded only if it is wanted. */
export async function open(service: Service, extraRoutes: HttpRoute[] = []): Promise<Sender> {
  const { listen, rabbitmq, kafka, sqs } = service.settings;
  const intakes: Intake[] = [];
  try {
    const http = listen && (await (await import('../http/server.js')).listen(service, listen, extraRoutes));
    if (http) intakes.push(http);
    if (rabbitmq ?? kafka ?? sqs) intakes.push(await (await import('../brokers/intake.js')).consumeBrokers(service));
    return createSender(service, intakes, http?.url);
  } catch (error) {
    await shutDown(service, intakes);
    throw error;
  }
}
