import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Event, PostedEvents } from 'fairlane';
import { Pool } from 'undici';
import { ADMIN_KEY } from '../harness/config.js';
import { dispatch } from '../harness/dispatch.js';
import { expose } from '../harness/remote.js';
import { nowMs } from '../harness/time.js';
import { replyIndexIn, replyMessage } from '../harness/traffic.js';

// A tenant's server. It answers each customer at once, and takes its time to acknowledge each POST.

const questionArrivals = new Map<number, number>();
let events = 0;
let fairlane: Pool;

function take(event: Omit<Event, 'id'>): void {
  events += 1;
  const index = event.type === 'inbound' ? replyIndexIn(JSON.stringify(event.data)) : undefined;
  if (index === undefined || questionArrivals.has(index)) return;
  questionArrivals.set(index, nowMs());
  const [headers, body] = [{ authorization: `Bearer ${ADMIN_KEY}` }, JSON.stringify(replyMessage(index))];
  void dispatch(fairlane, { method: 'POST', path: '/v1/messages', headers, body });
}

const program = expose({
  async listen(latencyMs: number): Promise<string> {
    const server = createServer((request, response) => {
      const chunks: Buffer[] = [];
      request.on('data', (chunk) => chunks.push(chunk));
      request.on('end', () => {
        const posted: PostedEvents = JSON.parse(Buffer.concat(chunks).toString());
        for (const event of posted.type === 'batch' ? posted.data : [posted]) take(event);
        setTimeout(() => response.end(), latencyMs);
      });
    });
    await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}/events`;
  },
  answerThrough(url: string): void {
    fairlane = new Pool(url);
  },
  counts: () => ({ events, atMs: nowMs() }),
  /** When each customer's message arrived, by its index. */
  replyArrivals: () => questionArrivals,
});
export type BotProgram = typeof program;
