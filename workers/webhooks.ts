import type { Split } from '../src/features/webhooks/splitter.js';
import { parseJson } from '../src/schema/json.js';
import { readWebhook } from '../src/whatsapp/webhook.js';

export default function split(body: Uint8Array): Split {
  const { items, malformed } = readWebhook(parseJson(Buffer.from(body).toString()));
  const statusesLast = items.toSorted(
    (a, b) => Number(a.update.kind === 'status') - Number(b.update.kind === 'status'),
  );
  const parts = statusesLast.map(({ envelope, update, wabaId, phoneNumberId }) => ({
    body: envelope(),
    unread: update.kind === 'other' ? { wabaId, phoneNumberId } : undefined,
  }));
  return { parts, malformed };
}
