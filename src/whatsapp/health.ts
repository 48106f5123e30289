import type { NumberFacts } from '../core/provider-facts.js';
import { asList, asObject, asText, type JsonObject } from '../schema/json.js';
import type { Endpoint } from './request.js';
import { digitsOf, idOf, isTerm, messagingLimitOf, qualityOf } from './terms.js';

/** A Graph call that only reads, and what its answer means. `read` never throws, whatever the body. */
export interface LookUp<Answer> {
  relative: string;
  query?: Record<string, string>;
  read(body: JsonObject): Answer;
}

export interface NumberDetails {
  facts: NumberFacts;
  displayName: string | undefined;
  status: string | undefined;
  isConnected: boolean;
  impediments: Impediment[];
  callbacks: Callbacks;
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

/** The fixed rate of a number that is also used in the WhatsApp Business app. */
const COEXISTENCE_RATE = 20;
/** The version that replaced `messaging_limit_tier`. A field that a version lacks fails the whole call. */
const PORTFOLIO_LIMIT_SINCE = 24;
const FIELDS =
  'verified_name,display_phone_number,status,quality_rating,throughput,health_status,webhook_configuration';

/** `webhookPath` is where fairlane takes this number's webhooks, if it does. `plain` leaves out the newest field. */
export function numberDetails(
  { phoneNumberId, basePath }: Endpoint,
  webhookPath: string | undefined,
  plain: boolean,
): LookUp<NumberDetails> {
  const isOld = Number(/\/v(\d+)\.\d+$/.exec(basePath)?.[1]) < PORTFOLIO_LIMIT_SINCE;
  const limitField = isOld ? 'messaging_limit_tier' : 'whatsapp_business_manager_messaging_limit';
  return {
    relative: phoneNumberId,
    query: { fields: `${FIELDS},${limitField}${plain ? '' : ',is_on_biz_app'}` },
    read(body) {
      // Only here does a number name its WABA and its portfolio.
      const entities = asList(asObject(body.health_status).entities).map(asObject);
      const { level } = asObject(body.throughput);
      const callbacks = callbacksOf(asObject(body.webhook_configuration));
      const overridePath = callbacks.override === callbacks.app ? undefined : callbacks.override?.split('?')[0];
      const facts: NumberFacts = {
        wabaId: idOfEntity(entities, 'WABA'),
        portfolioId: idOfEntity(entities, 'BUSINESS'),
        phoneNumber: digitsOf(body.display_phone_number) ?? null,
        throughput: isTerm(level) ? level.toLowerCase() : null,
        rate: body.is_on_biz_app === true ? COEXISTENCE_RATE : (RATE_OF_LEVEL.get(level) ?? null),
        messagingLimit: messagingLimitOf(body[limitField]),
        quality: qualityOf(body.quality_rating),
        callbackOverridden: webhookPath !== undefined && overridePath?.endsWith(webhookPath) === false,
      };
      const standing = { status: asText(body.status), isConnected: body.status === 'CONNECTED' };
      return {
        facts,
        callbacks,
        ...standing,
        displayName: asText(body.verified_name),
        impediments: impedimentsOf(entities),
      };
    },
  };
}

export function hasSubscribedApp(wabaId: string): LookUp<boolean> {
  return { relative: `${wabaId}/subscribed_apps`, read: (body) => asList(body.data).length > 0 };
}

/** Digits only, since it becomes part of a path. */
function idOfEntity(entities: JsonObject[], type: string): string | null {
  const id = idOf(entities.find(({ entity_type }) => entity_type === type)?.id) ?? '';
  return /^\d{1,32}$/.test(id) ? id : null;
}

function impedimentsOf(entities: JsonObject[]): Impediment[] {
  return entities
    .filter(({ can_send_message }) => can_send_message === 'BLOCKED' || can_send_message === 'LIMITED')
    .map(({ entity_type, can_send_message, errors, additional_info }) => ({
      entity: (asText(entity_type) ?? 'account').toLowerCase().replaceAll('_', ' '),
      blocks: can_send_message === 'BLOCKED',
      details: asList(errors)
        .map(asObject)
        .flatMap((error) => [error.error_description, error.possible_solution])
        .concat(asList(additional_info))
        .flatMap((detail) => asText(detail) ?? []),
    }));
}

function callbacksOf({ application, phone_number, whatsapp_business_account }: JsonObject): Callbacks {
  return { app: asText(application), override: asText(phone_number) ?? asText(whatsapp_business_account) };
}
