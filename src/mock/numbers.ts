import { type Refusal, unknownObject } from './errors.js';
import type { Json } from './ledger.js';
import type { MockOptions } from './options.js';
import { digitsOf } from './people.js';

const DEFAULT_WABA_ID = '100000000000001';
const DEFAULT_PORTFOLIO_ID = '500000000000001';
const DEFAULT_DISPLAY_NUMBER = '+1 555-010-0000';
const DEFAULT_FIELDS = ['verified_name', 'display_phone_number', 'quality_rating', 'platform_type', 'throughput'];
const APP = { id: '400000000000001', name: 'Mock app' };

/** The statuses in which a number cannot send, and the code that a send then gets. */
const BLOCKING: Record<string, number> = {
  PENDING: 133010,
  DISCONNECTED: 133010,
  MIGRATED: 133010,
  DELETED: 33,
  BANNED: 368,
};

export function wabaIdOf(options: MockOptions, phoneNumberId: string): string {
  return options.numbers?.[phoneNumberId]?.wabaId ?? DEFAULT_WABA_ID;
}

export function checkNumberExists(options: MockOptions, id: string): Refusal | undefined {
  return options.strictNumbers && !Object.hasOwn(options.numbers ?? {}, id) ? unknownObject(id) : undefined;
}

export function checkWabaExists(options: MockOptions, wabaId: string): Refusal | undefined {
  const hasNumber = Object.keys(options.numbers ?? {}).some((id) => wabaIdOf(options, id) === wabaId);
  const isKnown = hasNumber || Object.hasOwn(options.wabas ?? {}, wabaId);
  return options.strictNumbers && !isKnown ? unknownObject(wabaId) : undefined;
}

export function checkNumberCanSend(options: MockOptions, id: string): Refusal | undefined {
  const status = options.numbers?.[id]?.status;
  const code = status && BLOCKING[status];
  return code ? { code, details: `The number is ${status}.` } : checkNumberExists(options, id);
}

/** Whether the number's `messages` webhooks go to the app's URL, and not to an override or nowhere. */
export function reportsToApp(options: MockOptions, id: string): boolean {
  const waba = options.wabas?.[wabaIdOf(options, id)];
  const override = options.numbers?.[id]?.callbackOverride ?? waba?.callbackOverride;
  return waba?.subscribed !== false && (override === undefined || override === options.webhook?.url);
}

export function metadataOf(options: MockOptions, id: string): Json {
  const display = options.numbers?.[id]?.displayPhoneNumber ?? DEFAULT_DISPLAY_NUMBER;
  return { display_phone_number: digitsOf(display), phone_number_id: id };
}

export function numberDetails(options: MockOptions, id: string, fields = DEFAULT_FIELDS): { body: Json } | Refusal {
  const details = allDetails(options, id);
  const unknown = fields.find((field) => !Object.hasOwn(details, field));
  if (unknown !== undefined) return { code: 100, details: `A number has no field named ${unknown}.` };
  return { body: Object.fromEntries([...fields, 'id'].map((field) => [field, details[field]])) };
}

export function subscribedApps(options: MockOptions, wabaId: string): Json {
  const { subscribed = true, callbackOverride } = options.wabas?.[wabaId] ?? {};
  return { data: subscribed ? [{ whatsapp_business_api_data: APP, override_callback_uri: callbackOverride }] : [] };
}

function allDetails(options: MockOptions, id: string): Json {
  const number = options.numbers?.[id] ?? {};
  const { status = 'CONNECTED', messagingLimit = 'TIER_UNLIMITED' } = number;
  const wabaId = wabaIdOf(options, id);
  const health = status === 'CONNECTED' ? 'AVAILABLE' : BLOCKING[status] ? 'BLOCKED' : 'LIMITED';
  return {
    id,
    status,
    verified_name: 'Mock business',
    name_status: 'APPROVED',
    code_verification_status: 'VERIFIED',
    platform_type: 'CLOUD_API',
    is_on_biz_app: number.coexistence ?? false,
    display_phone_number: number.displayPhoneNumber ?? DEFAULT_DISPLAY_NUMBER,
    quality_rating: number.quality ?? 'GREEN',
    throughput: { level: number.throughputLevel ?? 'STANDARD' },
    whatsapp_business_manager_messaging_limit: messagingLimit,
    messaging_limit_tier: messagingLimit,
    health_status: {
      can_send_message: health,
      entities: [
        { entity_type: 'PHONE_NUMBER', id, can_send_message: health },
        { entity_type: 'WABA', id: wabaId, can_send_message: 'AVAILABLE' },
        { entity_type: 'BUSINESS', id: number.portfolioId ?? DEFAULT_PORTFOLIO_ID, can_send_message: 'AVAILABLE' },
        { entity_type: 'APP', id: APP.id, can_send_message: 'AVAILABLE' },
      ],
    },
    webhook_configuration: {
      phone_number: number.callbackOverride,
      whatsapp_business_account: options.wabas?.[wabaId]?.callbackOverride,
      application: options.webhook?.url,
    },
  };
}
