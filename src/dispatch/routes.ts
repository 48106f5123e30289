import type { NumberSettings, Settings } from '../core/settings.js';
import { endpointFor } from '../runtime/context.js';
import type { Route } from '../transport/protocol.js';
import { sendPath } from '../whatsapp/request.js';

/** Each number's address and credentials, worked out once. */
export class Routes {
  private readonly routes = new Map<string, [messages: Route, marketing: Route]>();

  /** Nothing for a number that the settings no longer have. */
  of(settings: Settings, name: string, marketing: boolean): Route | undefined {
    const number = settings.numbers.get(name);
    if (number && !this.routes.has(name)) {
      this.routes.set(name, [routeOf(settings, number, false), routeOf(settings, number, true)]);
    }
    return this.routes.get(name)?.[marketing ? 1 : 0];
  }

  forget(): void {
    this.routes.clear();
  }
}

function routeOf(settings: Settings, number: NumberSettings, marketing: boolean): Route {
  const endpoint = endpointFor(settings, number);
  const headers = ['authorization', `Bearer ${endpoint.token}`, 'content-type', 'application/json'];
  return { origin: endpoint.origin, path: sendPath(endpoint, marketing), headers };
}
