import { createServer, type Socket } from 'node:net';
import type { PostedEvents } from 'fairlane';
import { BareClient, listen, readMessages, response } from '../harness/bare-http.js';
import { ADMIN_KEY } from '../harness/config.js';
import { expose } from '../harness/remote.js';
import { nowMs } from '../harness/time.js';
import { replyIndexIn, replyMessage } from '../harness/traffic.js';

// A tenant's server. It answers each customer at once, and takes its time to acknowledge each POST.

const EVENT_TYPE = /"type":"(message\.\w+|inbound)"/g;
const OK = response('200 OK');

const questionArrivals = new Map<number, number>();
let events = 0;
let fairlane: BareClient;

function take(body: string): void {
  events += body.match(EVENT_TYPE)?.length ?? 0;
  if (!body.includes('"type":"inbound"')) return;
  const posted: PostedEvents = JSON.parse(body);
  for (const { data } of posted.type === 'batch' ? posted.data : [posted]) answer(replyIndexIn(JSON.stringify(data)));
}

function answer(index: number | undefined): void {
  if (index === undefined || questionArrivals.has(index)) return;
  questionArrivals.set(index, nowMs());
  void fairlane.post('/v1/messages', `authorization: Bearer ${ADMIN_KEY}`, JSON.stringify(replyMessage(index)));
}

const program = expose({
  async listen(latencyMs: number): Promise<string> {
    const serve = (socket: Socket): void =>
      readMessages(socket, (_, body) => {
        take(body);
        setTimeout(() => socket.write(OK), latencyMs);
      });
    return `http://${await listen(createServer(serve))}/events`;
  },
  answerThrough(url: string): void {
    fairlane = new BareClient(url);
  },
  counts: () => ({ events, atMs: nowMs() }),
  /** When each customer's message arrived, by its index. */
  replyArrivals: () => questionArrivals,
});
export type BotProgram = typeof program;
