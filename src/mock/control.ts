import type { IncomingMessage, ServerResponse } from 'node:http';
import { numberEvent, templateEvent } from './account-events.js';
import { BAD_JSON, readJson, writeJson } from './call.js';
import { customerCalls, customerWrites, staffWrites } from './events.js';
import type { Json } from './ledger.js';
import type { Provider } from './provider.js';

type Command = (provider: Provider, body: Json | undefined) => object | Promise<object>;

/** For driving a mock that runs in a process of its own. */
const COMMANDS: Record<string, Command> = {
  'GET /_mock/counts': ({ ledger }) => ({ ...ledger.counts, busiestSecond: ledger.busiestSeconds() }),
  'GET /_mock/ledger': ({ ledger: { requests, receipts, uploads } }) => ({ requests, receipts, uploads }),
  'POST /_mock/configure': (provider, body) => {
    provider.configure(required(body));
    return { success: true };
  },
  'POST /_mock/reset': (provider) => {
    provider.reset();
    return { success: true };
  },
  'POST /_mock/inbound': posting(customerWrites),
  'POST /_mock/call': posting(customerCalls),
  'POST /_mock/echo': posting(staffWrites),
  'POST /_mock/template': posting(templateEvent),
  'POST /_mock/number': posting(numberEvent),
};

function posting<Event>(post: (provider: Provider, event: Event) => Promise<number>): Command {
  return async (provider, body) => ({ status: await post(provider, required(body) as Event) });
}

export function handleControl(
  provider: Provider,
  path: string,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const fail = (status: number, message: string): void => writeJson(response, status, { error: { message } });
  const command = COMMANDS[`${request.method} ${path}`];
  // There is no key here, so a page that happens to be open in the developer's browser must not get in.
  if (request.headers.origin) fail(403, 'The control routes do not serve web pages. Call them without an Origin.');
  else if (!command) fail(404, `No such route. Use one of ${Object.keys(COMMANDS).join(', ')}.`);
  else {
    readJson(request, async (body) => {
      try {
        writeJson(response, 200, await command(provider, body));
      } catch (error) {
        fail(400, (error as Error).message);
      }
    });
  }
}

function required(body: Json | undefined): Json {
  if (!body) throw new TypeError(BAD_JSON);
  return body;
}
