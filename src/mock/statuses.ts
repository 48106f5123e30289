import { webhookError } from './errors.js';
import { postForNumber } from './events.js';
import type { LedgerEntry } from './ledger.js';
import { typeOf } from './message-checks.js';
import type { StatusName, WebhookOptions } from './options.js';
import type { Provider } from './provider.js';
import { unixSeconds } from './time.js';
import { definitionFor } from './verdict.js';

export interface StatusDetails {
  /** For `failed`. */
  code?: number;
  atMs?: number;
  /** Replaces fields of the status's `pricing`, such as `{ billable: false, type: 'free_entry_point' }`. */
  pricing?: object;
}

const UNDELIVERABLE = 131026;

/** Posts the statuses that follow an accepted send. Each POST waits for the answer to the one before. */
export async function reportProgress(provider: Provider, entry: LedgerEntry, webhook: WebhookOptions): Promise<void> {
  const { delayMs = 0, perPost = 1 } = webhook;
  let statuses = statusesOf(entry, webhook);
  if (webhook.duplicate) statuses = [...statuses, ...statuses];
  if (webhook.shuffle) statuses = provider.chance.shuffle(statuses);
  await new Promise<void>((resolve) => provider.timers.after(delayMs, resolve));
  const details = { atMs: Date.now() };
  for (let start = 0; start < statuses.length; start += perPost) {
    await Promise.all(statuses.slice(start, start + perPost).map((name) => postStatus(provider, entry, name, details)));
  }
}

export function postStatus(
  provider: Provider,
  entry: LedgerEntry,
  status: StatusName,
  { code = entry.lateErrorCode ?? UNDELIVERABLE, atMs, pricing }: StatusDetails = {},
): Promise<number> {
  const { options, people } = provider;
  const person = people.addressedBy(entry, options);
  const hasFailed = status === 'failed';
  const omitsUserId = person.isGroup || (hasFailed && person.waId !== undefined);
  const userId = omitsUserId ? undefined : person.waId ? people.userIdOf(person) : entry.to;
  const omitsCallbackData = hasFailed && options.webhook?.callbackDataOnFailed === false;
  // A request that hung has no id yet, and a test may decide afterwards that it was taken.
  entry.wamid ??= provider.newWamid();
  return postForNumber(provider, entry.phoneNumberId, 'messages', {
    contacts: hasFailed || person.isGroup ? undefined : [{ wa_id: person.waId, user_id: userId }],
    statuses: [
      {
        id: entry.wamid,
        status,
        timestamp: String(unixSeconds(atMs)),
        recipient_type: person.isGroup ? 'group' : undefined,
        recipient_id: person.isGroup ? entry.to : person.waId,
        recipient_user_id: userId,
        biz_opaque_callback_data: omitsCallbackData ? undefined : entry.callbackData,
        pricing:
          pricing || status === 'sent' || status === 'delivered'
            ? { ...pricingOf(provider, entry), ...pricing }
            : undefined,
        errors: hasFailed ? [webhookError({ code })] : undefined,
      },
    ],
  });
}

function statusesOf(entry: LedgerEntry, { statuses = ['sent', 'delivered', 'read'] }: WebhookOptions): StatusName[] {
  if (entry.lateErrorCode !== undefined) return ['failed'];
  return entry.body.type === 'reaction' ? statuses.filter((status) => status === 'sent') : statuses;
}

function pricingOf(provider: Provider, entry: LedgerEntry): object {
  return { billable: true, pricing_model: 'PMP', type: 'regular', category: priceCategoryOf(provider, entry) };
}

function priceCategoryOf(provider: Provider, entry: LedgerEntry): string {
  if (entry.endpoint === 'marketing_messages') return 'marketing_lite';
  if (typeOf(entry.body) !== 'template') return entry.body.category ?? 'service';
  return definitionFor(provider, entry)?.category?.toLowerCase() ?? 'marketing';
}
