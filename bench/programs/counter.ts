import { createServer, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { BareClient, listen, readMessages, response } from '../harness/bare-http.js';
import { expose } from '../harness/remote.js';
import { nowMs, workQueue } from '../harness/time.js';
import { replyIndexIn } from '../harness/traffic.js';
import { type Send, STATUSES, statusWebhook, WABA_ID, webhookSignature } from '../harness/webhooks.js';

// A provider that accepts and counts every send, and may post its statuses.

export interface CounterOptions {
  latencyMs?: number;
  /** The id of one number that is not in the WABA of the rest. */
  inSecondWaba?: string;
  tls?: { key: string; cert: string };
}

const HEADERS = 'Content-Type: application/json; charset=UTF-8\r\nfacebook-api-version: v25.0\r\n';
const RECIPIENT = /"to":"\+(\d+)"/;
const CALLBACK_DATA = /"biz_opaque_callback_data":"([^"]+)"/;
const WEBHOOK_CONNECTIONS = 64;
const FIRST_STATUS_AFTER_MS = 250;

const NUMBER = {
  status: 'CONNECTED',
  quality_rating: 'GREEN',
  throughput: { level: 'HIGH' },
  whatsapp_business_manager_messaging_limit: 'TIER_UNLIMITED',
};
const TEMPLATES = [
  { name: 'spring_sale', category: 'MARKETING', text: 'Hello {{1}}, your code {{2}} is good until Sunday.' },
  { name: 'login_code', category: 'AUTHENTICATION', text: '{{1}} is your verification code.' },
].map(({ text, ...rest }) => ({ ...rest, language: 'en', status: 'APPROVED', components: [{ type: 'BODY', text }] }));

const recipients = new Set<number>();
const replyArrivals = new Map<number, number>();
let [requests, lookUps, issuedIds, lastSendMs] = [0, 0, 0, 0];
let postStatus: ((update: [Send, step: number]) => void) | undefined;

/** Laid out as Meta's are: the recipient and 18 hex digits, in base64. */
function newWamid(digits: string): string {
  const random = (2 ** 24 + Math.floor(Math.random() * 2 ** 27)).toString(16).slice(-7);
  const unique = `${random}${(++issuedIds).toString(16).padStart(11, '0')}`.toUpperCase();
  const bytes = `\x1c\x18${String.fromCharCode(digits.length)}${digits}\x15\x02\x00\x11\x18\x12${unique}\x00`;
  return `wamid.${Buffer.from(bytes, 'latin1').toString('base64')}`;
}

const idInPath = (head: string): string => /\/v[\d.]+\/(\d+)/.exec(head)?.[1] ?? '';

function answerLookUp(head: string, inSecondWaba: string | undefined): string {
  lookUps += 1;
  const id = idInPath(head);
  const waba = { entity_type: 'WABA', id: id === inSecondWaba ? `${WABA_ID}2` : WABA_ID };
  const number = { id, ...NUMBER, health_status: { entities: [waba] } };
  const found = head.includes('/message_templates') ? { data: TEMPLATES } : number;
  return response('200 OK', JSON.stringify(found), HEADERS);
}

function answerSend(head: string, body: string): string {
  const digits = RECIPIENT.exec(body)?.[1];
  if (digits === undefined) return response('400 Bad Request', '{"error":{"code":100,"message":"No recipient"}}');
  lastSendMs = nowMs();
  const reply = replyIndexIn(body);
  if (reply === undefined || replyArrivals.has(reply)) requests += 1;
  if (reply === undefined) recipients.add(Number(digits));
  else replyArrivals.set(reply, nowMs());
  const wamid = newWamid(digits);
  if (postStatus) {
    const send = {
      phoneNumberId: idInPath(head),
      to: `+${digits}`,
      wamid,
      callbackData: CALLBACK_DATA.exec(body)?.[1],
    };
    setTimeout(postStatus, FIRST_STATUS_AFTER_MS, [send, 0]);
  }
  return response(
    '200 OK',
    `{"messaging_product":"whatsapp","contacts":[{"input":"+${digits}","wa_id":"${digits}"}],"messages":[{"id":"${wamid}","message_status":"accepted"}]}`,
    HEADERS,
  );
}

const program = expose({
  async listen({ latencyMs = 0, inSecondWaba, tls }: CounterOptions): Promise<string> {
    const serve = (socket: Socket): void =>
      readMessages(socket, (head, body) => {
        const text = head.startsWith('POST') ? answerSend(head, body) : answerLookUp(head, inSecondWaba);
        if (latencyMs > 0) setTimeout(() => socket.write(text, 'latin1'), latencyMs);
        else socket.write(text, 'latin1');
      });
    const server = tls ? createTlsServer(tls, serve) : createServer(serve);
    return `${tls ? 'https' : 'http'}://${await listen(server)}/v25.0`;
  },
  /** From now on each send gets three statuses, one to a POST, each after the one before. A refusal ends this process. */
  postStatusesTo(url: string): void {
    const client = new BareClient(url);
    postStatus = workQueue(WEBHOOK_CONNECTIONS, async ([send, step]) => {
      const body = statusWebhook(send, STATUSES[step] as string);
      await client.post('/webhooks/main', `x-hub-signature-256: ${webhookSignature(body)}`, body);
      if (step + 1 < STATUSES.length) postStatus?.([send, step + 1]);
    });
  },
  /** A reply counts as a request only if it is a repeat. */
  counts: () => ({ requests, recipients: recipients.size, lookUps, lastSendMs }),
  unreached: (numbers: string[]) => numbers.filter((to) => !recipients.has(Number(to))),
  replyArrivals: () => replyArrivals,
});
export type CounterProgram = typeof program;
