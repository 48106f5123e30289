import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { listen, readMessages, response } from '../harness/bare-http.js';
import { expose } from '../harness/remote.js';
import { eventSignature } from '../harness/webhooks.js';

// A tenant's server that only counts events, by their type.

const EVENT_TYPE = /"type":"(message\.\w+|inbound)"/g;
const CHECK_SIGNATURE_EVERY = 100;
const OK = response('200 OK');

const counts: Record<string, number> = {};
let posts = 0;

function checkSignature(head: string, body: string): void {
  const header = (name: string): string => new RegExp(`\r\nwebhook-${name}: *(.*)`).exec(head)?.[1] ?? '';
  assert.equal(header('signature'), eventSignature(header('id'), header('timestamp'), body));
}

const program = expose({
  async listen(): Promise<string> {
    const server = createServer((socket) =>
      readMessages(socket, (head, body) => {
        if (posts++ % CHECK_SIGNATURE_EVERY === 0) checkSignature(head, body);
        for (const [, type = ''] of body.matchAll(EVENT_TYPE)) counts[type] = (counts[type] ?? 0) + 1;
        socket.write(OK);
      }),
    );
    return `http://${await listen(server)}/events`;
  },
  counts: () => counts,
});
export type ReceiverProgram = typeof program;
