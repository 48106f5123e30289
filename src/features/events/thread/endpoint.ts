import { createHash, createHmac, createSecretKey, type KeyObject } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import { type Target, withId } from '../../../core/events.js';
import { signWebhook } from '../../../whatsapp/webhook.js';
import type { Rendered } from '../queries/rendered.js';

export interface SignedRequest {
  origin: string;
  path: string;
  headers: string[];
  body: Buffer;
}

/** Makes the signed requests to one target. */
export class SignedEndpoint {
  readonly batch: number | undefined;
  private readonly origin: string;
  private readonly path: string;
  private readonly headers = ['content-type', 'application/json'];
  private readonly keys: KeyObject[] = [];

  constructor(private readonly target: Target) {
    const { origin, pathname, search, username, password } = new URL(target.url);
    this.origin = origin;
    this.path = pathname + search;
    if (username)
      this.headers.push(
        'authorization',
        `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString('base64')}`,
      );
    if (target.kind === 'forward') return;
    this.batch = target.batch;
    this.keys = target.secrets.map((secret) => createSecretKey(secret.replace(/^whsec_/, ''), 'base64'));
  }

  requestFor(events: Rendered[]): SignedRequest {
    const { origin, path, target } = this;
    const { id, body: text } = this.batch ? batchOf(events) : (events[0] as Rendered);
    const body = Buffer.from(text);
    const signed =
      target.kind === 'forward' ? ['x-hub-signature-256', signWebhook(body, target.appSecret)] : this.sign(id, body);
    return { origin, path, headers: [...this.headers, ...signed], body };
  }

  /** As Standard Webhooks. A receiver accepts the request if any one of the signatures is right. */
  private sign(id: string, body: Buffer): string[] {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signatures = this.keys.map(
      (key) => `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64')}`,
    );
    return ['webhook-id', id, 'webhook-timestamp', timestamp, 'webhook-signature', signatures.join(' ')];
  }
}

/** Two batches have one id only if they hold the same events. */
function batchOf(events: Rendered[]): { id: string; body: string } {
  const hash = createHash('sha256').update(events.map(({ id }) => id).join());
  const data = events.map(({ id, body }) => withId(id, body));
  return { id: `bat_${hash.digest('hex').slice(0, 32)}`, body: `{"type":"batch","data":[${data.join()}]}` };
}
