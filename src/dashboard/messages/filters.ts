import type { Status } from '../../monitor/schemas/status.js';
import { plain } from '../words/plain.js';
import { reasonOf } from '../words/reasons.js';

/** As they are in the form and in the page's address. */
export type Filters = Record<string, string | undefined>;

const PHONE = /^\+?[\d\s().-]{7,}$/;

/** A customer's number under "Number", which means the sender's, is taken for the recipient. */
export function tidied({ find = '', from = '', ...rest }: Filters, { caller }: Status): Filters {
  const isRecipient = !find && PHONE.test(from) && !caller.numbers.some(({ name }) => name === from);
  return { ...rest, find: (isRecipient ? from : find).trim(), from: isRecipient ? '' : from.trim(), cursor: '' };
}

/** The same filters in the API's terms, for a list and for an action on it alike. */
export function apiFilters(filters: Filters, { tenants, totals }: Status): Filters {
  const { find, since, state, reason, lane, from, campaign, tenant } = filters;
  const isProviderId = find?.startsWith('wamid.');
  return {
    state,
    reason,
    lane,
    from,
    campaign,
    // A number with no country code is read by the tenant's country.
    tenant: tenant ?? (find && totals.tenants === 1 ? tenants[0]?.name : undefined),
    providerId: isProviderId ? find : undefined,
    to: isProviderId ? undefined : find?.replace(/^00/, '+'),
    since: since && (new Date(since).toJSON() ?? since),
  };
}

/** An action states what it applies to, since the form may hold something that has not been searched for yet. */
export function scopeInWords({ tenant, from, to, providerId, lane, campaign, reason, since }: Filters): string {
  const parts = [
    tenant && `of ${tenant}`,
    from && `on ${from}`,
    to && `to ${to}`,
    providerId && 'with that provider’s id',
    lane && `in the ${lane} lane`,
    campaign && 'of that campaign',
    reason && `with the reason “${reasonOf(reason).name}”`,
    since && `since ${plain(since)}`,
  ].filter(Boolean);
  return parts.length > 0 ? `These are all such messages ${parts.join(', ')}.` : 'No other filter narrows this down.';
}
