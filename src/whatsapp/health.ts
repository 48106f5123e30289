import { asList, asObject, asText, type JsonObject } from '../schema/json.js';

/** A Graph call that only reads, and what its answer means. `read` never throws, whatever the body. */
export interface LookUp<Answer> {
  relative: string;
  query?: Record<string, string>;
  read(body: JsonObject): Answer;
}

export interface NumberDetails {
  displayName: string | undefined;
  status: string | undefined;
  isConnected: boolean;
  quality: 'low' | 'medium' | undefined;
  /** Messages a second, where the throughput level is a known one. */
  rate: number | undefined;
  /** The portfolio's messaging limit, where it is known. May be Infinity. */
  dailyRecipients: number | undefined;
}

export interface Impediment {
  /** Such as `phone number`, `waba` or `business`. */
  entity: string;
  blocks: boolean;
  /** Meta's own description and advice. */
  details: string[];
}

export interface Callbacks {
  app: string | undefined;
  /** Takes the number's messages and statuses in place of the app's URL. */
  override: string | undefined;
}

// Meta returns a level and no figure. These are the figures that its documentation gives for the two levels.
const RATE_OF_LEVEL = new Map<unknown, number>([
  ['STANDARD', 80],
  ['HIGH', 1000],
]);

const QUALITY_OF_RATING = new Map<unknown, NumberDetails['quality']>([
  ['RED', 'low'],
  ['YELLOW', 'medium'],
]);

export function numberDetails(phoneNumberId: string): LookUp<NumberDetails> {
  return {
    relative: phoneNumberId,
    query: { fields: 'verified_name,status,quality_rating,throughput,whatsapp_business_manager_messaging_limit' },
    read: (body) => ({
      displayName: asText(body.verified_name),
      status: asText(body.status),
      isConnected: body.status === 'CONNECTED',
      quality: QUALITY_OF_RATING.get(body.quality_rating),
      rate: RATE_OF_LEVEL.get(asObject(body.throughput).level),
      dailyRecipients: recipientsOfTier(asText(body.whatsapp_business_manager_messaging_limit) ?? ''),
    }),
  };
}

export function impediments(phoneNumberId: string): LookUp<Impediment[]> {
  return {
    relative: phoneNumberId,
    query: { fields: 'health_status' },
    read: (body) =>
      asList(asObject(body.health_status).entities)
        .map(asObject)
        .filter(({ can_send_message }) => can_send_message === 'BLOCKED' || can_send_message === 'LIMITED')
        .map(({ entity_type, can_send_message, errors, additional_info }) => ({
          entity: (asText(entity_type) ?? 'account').toLowerCase().replaceAll('_', ' '),
          blocks: can_send_message === 'BLOCKED',
          details: asList(errors)
            .map(asObject)
            .flatMap((error) => [error.error_description, error.possible_solution])
            .concat(asList(additional_info))
            .flatMap((detail) => asText(detail) ?? []),
        })),
  };
}

export function callbacks(phoneNumberId: string): LookUp<Callbacks> {
  return {
    relative: phoneNumberId,
    query: { fields: 'webhook_configuration' },
    read(body) {
      const { application, phone_number, whatsapp_business_account } = asObject(body.webhook_configuration);
      return { app: asText(application), override: asText(phone_number) ?? asText(whatsapp_business_account) };
    },
  };
}

export function hasSubscribedApp(wabaId: string): LookUp<boolean> {
  return { relative: `${wabaId}/subscribed_apps`, read: (body) => asList(body.data).length > 0 };
}

function recipientsOfTier(tier: string): number | undefined {
  if (tier === 'TIER_UNLIMITED') return Number.POSITIVE_INFINITY;
  const [, amount, thousands] = /^TIER_(\d+)(K?)$/.exec(tier) ?? [];
  return amount === undefined ? undefined : Number(amount) * (thousands ? 1000 : 1);
}
