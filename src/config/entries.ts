import { isSupportedCountry } from 'libphonenumber-js';
import { Webhook } from 'standardwebhooks';
import type {
  AccountSettings,
  AppSettings,
  ForwardTarget,
  NumberSettings,
  Portion,
  Settings,
  TenantSettings,
} from '../core/settings.js';
import type { Audit } from './audit.js';
import { DEFAULTS } from './defaults.js';
import { hashKey } from './keys.js';
import type { AccountConfig, AppConfig, NumberConfig, TenantConfig } from './schema.js';

// The named entries of a configuration, whether they come from a file or one at a time from the API.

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
  return {
    name,
    token: account.token,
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
    token: number.token,
    forward: number.forward && forwardTargets(`${path}.forward`, number.forward, audit),
    rate: number.rate ?? DEFAULTS.number.rate,
    reserve: parsePortion(number.reserve ?? DEFAULTS.number.reserve),
    pair: {
      burst: number.pair?.burst ?? DEFAULTS.number.pair.burst,
      everyMs: audit.durationMs(`${path}.pair.every`, number.pair?.every ?? DEFAULTS.number.pair.every),
    },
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
    events: tenant.events && {
      url: audit.url(`${path}.events.url`, tenant.events.url),
      secret: signingSecret(`${path}.events.secret`, tenant.events.secret, audit),
    },
  };
}

export function keyHashOf(path: string, key: string | undefined, audit: Audit): string | undefined {
  if (key === undefined) return undefined;
  audit.unique(path, 'key', key, 'A key tells who is calling, so give each its own.');
  return hashKey(key);
}

export function parsePortion(portion: number | string): Portion {
  return typeof portion === 'number' ? { count: portion } : { fraction: Number.parseFloat(portion) / 100 };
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
    audit.report(
      path,
      'is not base64, as Standard Webhooks requires. Write whsec_ and the output of `openssl rand -base64 32`.',
    );
  }
  return secret;
}
