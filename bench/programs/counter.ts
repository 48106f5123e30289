import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { expose } from '../harness/remote.js';
import { nowMs } from '../harness/time.js';
import { replyIndexIn } from '../harness/traffic.js';

// A provider that only counts and accepts, on bare sockets, so that it leaves the cores to the sender.

export interface CounterOptions {
  latencyMs?: number;
  tls?: { key: string; cert: string };
}

const HEAD_END = '\r\n\r\n';
const CONTENT_LENGTH = /\r\ncontent-length: *(\d+)/i;
const RECIPIENT = /"to":"\+(\d+)"/;

const recipients = new Set<number>();
const replyArrivals = new Map<number, number>();
let requests = 0;
let issuedIds = 0;

function readRequests(socket: Socket, onBody: (body: string) => void): void {
  let unread = '';
  socket.on('data', (chunk) => {
    unread += chunk.toString('latin1');
    for (let headEnd = unread.indexOf(HEAD_END); headEnd >= 0; headEnd = unread.indexOf(HEAD_END)) {
      const start = headEnd + HEAD_END.length;
      const end = start + Number(CONTENT_LENGTH.exec(unread.slice(0, headEnd))?.[1] ?? 0);
      if (unread.length < end) return;
      onBody(unread.slice(start, end));
      unread = unread.slice(end);
    }
  });
}

/** Laid out as Meta's are: the recipient and 18 hex digits, in base64. */
function newWamid(digits: string): string {
  const random = (2 ** 24 + Math.floor(Math.random() * 2 ** 27)).toString(16).slice(-7);
  const unique = `${random}${(++issuedIds).toString(16).padStart(11, '0')}`.toUpperCase();
  const bytes = `\x1c\x18${String.fromCharCode(digits.length)}${digits}\x15\x02\x00\x11\x18\x12${unique}\x00`;
  return `wamid.${Buffer.from(bytes, 'latin1').toString('base64')}`;
}

function response(status: string, body: string): string {
  return `HTTP/1.1 ${status}\r\nContent-Type: application/json; charset=UTF-8\r\nfacebook-api-version: v25.0\r\nConnection: keep-alive\r\nContent-Length: ${body.length}${HEAD_END}${body}`;
}

function answer(body: string): string {
  const digits = RECIPIENT.exec(body)?.[1];
  if (digits === undefined) return response('400 Bad Request', '{"error":{"code":100,"message":"No recipient"}}');
  const reply = replyIndexIn(body);
  if (reply === undefined || replyArrivals.has(reply)) requests += 1;
  if (reply === undefined) recipients.add(Number(digits));
  else replyArrivals.set(reply, nowMs());
  return response(
    '200 OK',
    `{"messaging_product":"whatsapp","contacts":[{"input":"+${digits}","wa_id":"${digits}"}],"messages":[{"id":"${newWamid(digits)}","message_status":"accepted"}]}`,
  );
}

const program = expose({
  async listen({ latencyMs = 0, tls }: CounterOptions): Promise<string> {
    const serve = (socket: Socket): void => {
      // A sender that is killed resets its connections.
      socket.setNoDelay().on('error', () => {});
      readRequests(socket, (body) => {
        const text = answer(body);
        if (latencyMs > 0) setTimeout(() => socket.write(text, 'latin1'), latencyMs);
        else socket.write(text, 'latin1');
      });
    };
    const server = tls ? createTlsServer(tls, serve) : createServer(serve);
    await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
    return `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}/v25.0`;
  },
  /** A reply counts as a request only if it is a repeat. */
  counts: () => ({ requests, recipients: recipients.size }),
  unreached: (numbers: string[]) => numbers.filter((to) => !recipients.has(Number(to))),
  replyArrivals: () => replyArrivals,
});
export type CounterProgram = typeof program;
