import type { SendRequest } from 'fairlane';
import { Client } from 'undici';
import { TOKEN } from '../harness/config.js';
import { dispatch } from '../harness/dispatch.js';
import { until } from '../harness/time.js';
import { type Load, phoneNumberId, sendBatches } from '../harness/traffic.js';

const HEADERS = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };

export type Request = [number: number, to: string, body: string];

export function requestOf({ from, to, content }: SendRequest): Request {
  const body = JSON.stringify({ messaging_product: 'whatsapp', recipient_type: 'individual', to, ...content });
  return [Number(from.slice('number'.length)), to, body];
}

/** The job that every peer runs: fairlane's own undici call, on a stack of connections like fairlane's. */
export class Work {
  readonly #base: URL;
  readonly #idle: Client[] = [];
  #done = 0;

  constructor(baseUrl: string) {
    this.#base = new URL(baseUrl);
  }

  /** Resolves with the provider's id. */
  post(message: SendRequest): Promise<string> {
    return this.send(requestOf(message));
  }

  async send([number, , body]: Request): Promise<string> {
    const client = this.#idle.pop() ?? new Client(this.#base.origin, { headersTimeout: 0, bodyTimeout: 0 });
    const path = `${this.#base.pathname}/${phoneNumberId(number)}/messages`;
    const answer = await dispatch(client, { method: 'POST', path, headers: HEADERS, body });
    this.#idle.push(client);
    this.#done += 1;
    return JSON.parse(answer).messages[0].id;
  }

  /** The server is not asked whether it has finished until the last job has run, so asking costs the peer nothing. */
  async sendAll(
    load: Load,
    enqueue: (batch: SendRequest[]) => Promise<unknown>,
    isAllStored: () => Promise<boolean>,
  ): Promise<void> {
    await sendBatches(load, enqueue);
    await until('the last result', async () => this.#done >= load.count && (await isAllStored()), 300_000);
  }
}
