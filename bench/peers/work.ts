import type { SendRequest } from 'fairlane';
import { Client } from 'undici';
import { TOKEN } from '../harness/config.js';
import { dispatch } from '../harness/dispatch.js';
import { phoneNumberId } from '../harness/traffic.js';

const HEADERS = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };

export type Request = [number: number, to: string, body: string];

export function requestOf({ from, to, content }: SendRequest): Request {
  const body = JSON.stringify({ messaging_product: 'whatsapp', recipient_type: 'individual', to, ...content });
  return [Number(from.slice('number'.length)), to, body];
}

/** fairlane's own undici call, on a stack of connections like fairlane's. */
export class Connections {
  readonly #base: URL;
  readonly #idle: Client[] = [];

  constructor(baseUrl: string) {
    this.#base = new URL(baseUrl);
  }

  async post(path: string, headers: Record<string, string>, body: string): Promise<string> {
    const client = this.#idle.pop() ?? new Client(this.#base.origin, { headersTimeout: 0, bodyTimeout: 0 });
    const answer = await dispatch(client, { method: 'POST', path: this.#base.pathname + path, headers, body });
    this.#idle.push(client);
    return answer;
  }
}

/** The send that every peer makes. */
export class Provider {
  answered = 0;
  readonly #connections: Connections;

  constructor(baseUrl: string) {
    this.#connections = new Connections(baseUrl);
  }

  /** Resolves with the provider's id. */
  post(message: SendRequest): Promise<string> {
    return this.send(requestOf(message));
  }

  async send([number, , body]: Request): Promise<string> {
    const answer = await this.#connections.post(`/${phoneNumberId(number)}/messages`, HEADERS, body);
    this.answered += 1;
    return JSON.parse(answer).messages[0].id;
  }
}
