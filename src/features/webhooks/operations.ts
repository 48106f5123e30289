import { hashKey } from '../../config/keys.js';
import { FairlaneError } from '../../core/refusal.js';
import type { AppSettings } from '../../core/settings.js';
import type { Context } from '../../runtime/context.js';
import type { Service } from '../../service/service.js';
import { verifySignature } from '../../whatsapp/webhook.js';
import type { Webhook } from './queries/take.js';
import type { Split } from './splitter.js';

/** The provider's own limit is 3 MB. */
export const MAX_WEBHOOK_BYTES = 4 * 1024 * 1024;

/** The longest that shares a commit with dispatch. */
const URGENT_BYTES = 32 * 1024;

/** The longest that the store's thread takes in one step, of a few milliseconds. */
const WHOLE_BYTES = 64 * 1024;
const ITEMS_PER_SLICE = 128;

export interface SignedWebhook {
  app: string;
  /** Exactly as it arrived. Parsing it and writing it out again would break the signature. */
  body: Uint8Array;
  /** The `X-Hub-Signature-256` header. */
  signature: string | undefined;
}

/** Resolves after the commit, so an answer of 200 means that nothing in it can be lost. */
export async function receiveWebhook(service: Service, { app, body, signature }: SignedWebhook): Promise<void> {
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  if (bytes.length > MAX_WEBHOOK_BYTES)
    throw new FairlaneError('too_large', `A webhook has at most ${MAX_WEBHOOK_BYTES} bytes.`);
  if (!verifySignature(bytes, signature, appNamed(service, app).appSecret)) {
    throw new FairlaneError(
      'unauthorized',
      `X-Hub-Signature-256 is not that of this body under apps.${app}.appSecret.`,
    );
  }
  if (bytes.length > WHOLE_BYTES) return takeInSlices(service, app, bytes);
  return service.webhookIntake.gather(webhookOf(app, { body: bytes.toString() }));
}

function webhookOf(app: string, { body, unread }: Split['parts'][number]): Webhook {
  return { app, body, unread, isUrgent: isUrgent(body) };
}

/** If a slice fails, the provider posts the whole again, and what was stored is recognised as a repeat. */
async function takeInSlices(service: Service, app: string, bytes: Buffer): Promise<void> {
  const { parts, malformed } = await service.webhookSplitter.split(bytes);
  if (malformed > 0) service.log.warn({ app, malformed }, 'malformed items in a webhook were set aside');
  for (let start = 0; start < parts.length; start += ITEMS_PER_SLICE) {
    const slice = parts.slice(start, start + ITEMS_PER_SLICE);
    await Promise.all(slice.map((part) => service.webhookIntake.take(webhookOf(app, part))));
  }
}

/** Judged by its keys, without parsing it. A quote inside a customer's text is escaped, so it cannot match. */
function isUrgent(body: string): boolean {
  return body.length <= URGENT_BYTES && (!/"statuses"\s*:/.test(body) || /"messages"\s*:/.test(body));
}

/** Returns the challenge, which is the whole of the right answer. */
export function answerHandshake(context: Context, app: string, query: Record<string, unknown>): string {
  const { 'hub.mode': mode, 'hub.verify_token': token, 'hub.challenge': challenge } = query;
  const matches = hashKey(String(token)) === hashKey(appNamed(context, app).verifyToken);
  if (mode === 'subscribe' && typeof token === 'string' && matches && typeof challenge === 'string') return challenge;
  throw new FairlaneError(
    'forbidden',
    `hub.verify_token is not apps.${app}.verifyToken, or hub.mode or hub.challenge is missing.`,
  );
}

function appNamed({ settings }: Context, name: string): AppSettings {
  const app = settings.apps.get(name);
  if (!app)
    throw new FairlaneError(
      'not_found',
      'There is no app of that name. The path is /webhooks/ and a name under `apps`.',
    );
  return app;
}
