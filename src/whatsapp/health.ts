import type { NumberFacts } from '../core/provider-facts.js';
import { asList, asObject, asText, type JsonObject } from '../schema/json.js';
import type { Endpoint } from './request.js';
import { digitsOf, idOf, messagingLimitOf, qualityOf } from './terms.js';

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

/** The fixed rate of a number that is also used in the WhatsApp Business app. */
const COEXISTENCE_RATE = 20;
/** The version that replaced `messaging_limit_tier`. A field that a version lacks fails the whole call. */
const PORTFOLIO_LIMIT_SINCE = 24;

/** `webhookPath` is where fairlane takes this number's webhooks, if it does. */
export function numberFacts(
  { phoneNumberId, basePath }: Pick<Endpoint, 'phoneNumberId' | 'basePath'>,
  webhookPath: string | undefined,
): LookUp<NumberFacts> {
  const isOld = Number(/\/v(\d+)\.\d+$/.exec(basePath)?.[1]) < PORTFOLIO_LIMIT_SINCE;
  const limitField = isOld ? 'messaging_limit_tier' : 'whatsapp_business_manager_messaging_limit';
  const fields = `health_status,display_phone_number,throughput,is_on_biz_app,quality_rating,webhook_configuration,${limitField}`;
  return {
    relative: phoneNumberId,
    query: { fields },
    read(body) {
      const entities = asList(asObject(body.health_status).entities).map(asObject);
      const idOfEntity = (type: string): string | null =>
        /^\d{1,32}$/.exec(idOf(entities.find(({ entity_type }) => entity_type === type)?.id) ?? '')?.[0] ?? null;
      const level = asText(asObject(body.throughput).level);
      const { app, override } = callbacks(phoneNumberId).read(body);
      const [overridePath] = override === app ? [] : (override?.split('?') ?? []);
      return {
        wabaId: idOfEntity('WABA'),
        portfolioId: idOfEntity('BUSINESS'),
        phoneNumber: digitsOf(body.display_phone_number) ?? null,
        throughput: level?.toLowerCase() ?? null,
        rate: body.is_on_biz_app === true ? COEXISTENCE_RATE : (RATE_OF_LEVEL.get(level) ?? null),
        messagingLimit: messagingLimitOf(body[limitField]),
        quality: qualityOf(body.quality_rating),
        callbackOverridden: webhookPath !== undefined && overridePath?.endsWith(webhookPath) === false,
      };
    },
  };
}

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
