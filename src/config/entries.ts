import { closest } from 'fastest-levenshtein';
import { isSupportedCountry } from 'libphonenumber-js/max';
import { Webhook } from 'standardwebhooks';
import { EVENT_TYPES } from '../core/event-types.js';
import { matchesType } from '../core/events.js';
import type {
  AccountSettings,
  AppSettings,
  EventEndpoint,
  ForwardTarget,
  NumberSettings,
  Portion,
  Settings,
  TenantSettings,
} from '../core/settings.js';
import type { Audit } from './audit.js';
import { DEFAULTS } from './defaults.js';
import { hashKey } from './keys.js';
import type { AccountConfig, AppConfig, EventsConfig, NumberConfig, TenantConfig } from './schema.js';
import { tokenOf } from './token.js';

// The named entries of a configuration, whether they come from a file or one at a time from the API.

const SECRET_FIX = 'Write whsec_ and the output of `openssl rand -base64 32`.';

export function appOf(name: string, app: AppConfig, audit: Audit): AppSettings {
  const forward = forwardTargets(`apps.${name}.forward`, app.forward ?? [], audit);
  return { name, appSecret: app.appSecret, verifyToken: app.verifyToken, forward };
}

export function accountOf(
  name: string,
  account: AccountConfig,
  { apps }: Pick<Settings, 'apps'>,
  audit: Audit,
): AccountSettings {
  const path = `accounts.${name}`;
  const app = account.app ?? (apps.size === 1 ? [...apps.keys()][0] : undefined);
  if (app !== undefined) audit.reference(`${path}.app`, app, 'apps', apps);
  else if (apps.size > 1)
    audit.report(`${path}.app`, 'is missing. There are several apps: name the one that issued the token.');
  else if (account.appSecretProof)
    audit.report(`${path}.appSecretProof`, "needs an app's secret. Add the app under apps.");
  const token = tokenOf(path, account, audit);
  if (token === undefined) audit.report(`${path}.token`, 'is missing. Write the access token, or name a tokenFile.');
  return {
    name,
    token: token ?? '',
    app,
    baseUrl: baseUrlOf(`${path}.baseUrl`, account.baseUrl ?? DEFAULTS.account.baseUrl, audit),
    rate: account.rate,
    dailyRecipients: account.dailyRecipients,
    dailyReserve: parsePortion(account.dailyReserve ?? DEFAULTS.account.dailyReserve),
    marketingEndpoint: account.marketingEndpoint ?? false,
    appSecretProof: account.appSecretProof ?? false,
  };
}

export function numberOf(
  name: string,
  number: NumberConfig,
  known: Pick<Settings, 'accounts' | 'tenants'>,
  audit: Audit,
): NumberSettings {
  const path = `numbers.${name}`;
  audit.reference(`${path}.account`, number.account, 'accounts', known.accounts);
  audit.unique(
    `${path}.phoneNumberId`,
    'phoneNumberId',
    number.phoneNumberId,
    'List the number once, with all its tenants.',
  );
  number.tenants.forEach((tenant, index) => {
    audit.reference(`${path}.tenants[${index}]`, tenant, 'tenants', known.tenants);
    audit.unique(`${path}.tenants[${index}]`, path, tenant, 'List each tenant once.');
  });
  return {
    name,
    account: number.account,
    phoneNumberId: number.phoneNumberId,
    tenants: [...number.tenants],
    wabaId: number.wabaId,
    messagingAccountId: number.messagingAccountId,
    token: tokenOf(path, number, audit),
    forward: number.forward && forwardTargets(`${path}.forward`, number.forward, audit),
    rate: number.rate ?? DEFAULTS.number.rate,
    rateIsSet: number.rate !== undefined,
    reserve: parsePortion(number.reserve ?? DEFAULTS.number.reserve),
    pair: {
      burst: number.pair?.burst ?? DEFAULTS.number.pair.burst,
      everyMs: audit.durationMs(`${path}.pair.every`, number.pair?.every ?? DEFAULTS.number.pair.every),
    },
    stopWords: number.stopWords?.slice(),
    startWords: number.startWords?.slice(),
  };
}

export function tenantOf(name: string, tenant: TenantConfig, audit: Audit): TenantSettings {
  const path = `tenants.${name}`;
  const defaultCountry = tenant.defaultCountry?.toUpperCase();
  if (defaultCountry !== undefined && !isSupportedCountry(defaultCountry)) {
    audit.report(`${path}.defaultCountry`, `is "${defaultCountry}". Write an ISO 3166 country code, such as GB or BR.`);
  }
  return {
    name,
    keyHash: keyHashOf(`${path}.key`, tenant.key, audit),
    weight: tenant.weight ?? DEFAULTS.tenant.weight,
    criticalTemplates: [...(tenant.criticalTemplates ?? [])],
    repliesPerInbound: tenant.repliesPerInbound ?? DEFAULTS.tenant.repliesPerInbound,
    defaultCountry,
    maxQueued: tenant.maxQueued ?? DEFAULTS.tenant.maxQueued,
    rate: tenant.rate,
    dailyMessages: tenant.dailyMessages,
    maxMediaBytes: tenant.maxMediaBytes ?? DEFAULTS.tenant.maxMediaBytes,
    marketingGapMs:
      tenant.marketingGap === undefined ? undefined : audit.durationMs(`${path}.marketingGap`, tenant.marketingGap),
    eventTypes: tenant.events && [...(tenant.events.types ?? ['*'])],
    events: tenant.events && endpointOf(`${path}.events`, tenant.events, audit),
  };
}

function endpointOf(path: string, events: EventsConfig, audit: Audit): EventEndpoint | undefined {
  const { url, batch } = events;
  const [secret, previousSecret] = (['secret', 'previousSecret'] as const).map(
    (field) => events[field] && signingSecret(`${path}.${field}`, events[field], audit),
  );
  events.types?.forEach((pattern, index) => {
    if (EVENT_TYPES.some((type) => matchesType([pattern], type))) return;
    audit.report(
      `${path}.types[${index}]`,
      `is "${pattern}", which no event has. Did you mean "${closest(pattern, EVENT_TYPES)}"?`,
    );
  });
  if (url === undefined) return undefined;
  if (secret === undefined) audit.report(`${path}.secret`, `is missing. ${SECRET_FIX}`);
  return { url: audit.url(`${path}.url`, url), secret: secret ?? '', previousSecret, batch };
}

export function keyHashOf(path: string, key: string | undefined, audit: Audit): string | undefined {
  if (key === undefined) return undefined;
  audit.unique(path, 'key', key, 'A key tells who is calling, so give each its own.');
  return hashKey(key);
}

export function parsePortion(portion: number | string): Portion {
  return typeof portion === 'number' ? { count: portion } : { fraction: parsePercentage(portion) };
}

export function parsePercentage(text: string): number {
  return Number.parseFloat(text) / 100;
}

function forwardTargets(path: string, targets: NonNullable<AppConfig['forward']>, audit: Audit): ForwardTarget[] {
  return targets.map(({ url, campaignStatuses = false }, index) => ({
    url: audit.url(`${path}[${index}].url`, url),
    campaignStatuses,
  }));
}

function baseUrlOf(path: string, text: string, audit: Audit): string {
  if (!URL.canParse(text) || /[?#@]/.test(text)) {
    audit.report(path, `is not valid. Write only a host and a path, such as ${DEFAULTS.account.baseUrl}.`);
  }
  return text.replace(/\/+$/, '');
}

function signingSecret(path: string, secret: string, audit: Audit): string {
  try {
    new Webhook(secret);
  } catch {
    audit.report(path, `is not base64, as Standard Webhooks requires. ${SECRET_FIX}`);
  }
  return secret;
}
