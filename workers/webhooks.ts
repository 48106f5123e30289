import type { Split } from '../src/features/webhooks/splitter.js';
import { parseJson } from '../src/schema/json.js';
import { readWebhook } from '../src/whatsapp/webhook.js';

export default function split(body: Uint8Array): Split {
  const { items, malformed } = readWebhook(parseJson(Buffer.from(body).toString()));
  return { bodies: items.map((item) => item.envelope()), malformed };
}
