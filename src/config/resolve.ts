import { Type } from '@sinclair/typebox';
import {
  type AccountSettings,
  type AutoPauseSettings,
  isPostgres,
  type NumberSettings,
  type Settings,
  type TenantSettings,
} from '../core/settings.js';
import { perLane } from '../core/words.js';
import { checker } from '../schema/checker.js';
import { Name } from '../schema/scalars.js';
import { Audit } from './audit.js';
import { kafkaOf, rabbitOf, sqsOf } from './brokers.js';
import { DEFAULTS } from './defaults.js';
import { accountOf, appOf, keyHashOf, numberOf, parsePercentage, tenantOf } from './entries.js';
import { isShortKey } from './keys.js';
import { laneOf } from './lanes.js';
import { AccountConfig, Config, NumberConfig, TenantConfig } from './schema.js';

export const checkConfig = checker(Config, 'invalid_config');
const checkName = checker(Name, 'invalid_config');
const checkTenant = checker(TenantConfig, 'invalid_config');
// Through the API, a path would let a caller have any file on the server sent to a `baseUrl` of its choice.
const checkAccount = checker(Type.Omit(AccountConfig, ['tokenFile']), 'invalid_config');
const checkNumber = checker(Type.Omit(NumberConfig, ['tokenFile']), 'invalid_config');

const ADDRESS = /^(?:(?:\[(?<ipv6>[\da-f:.]+)\]|(?<host>[\w.-]+)):)?(?<port>\d{1,5})$/i;
export const IN_MEMORY = ':memory:';
const LONGEST_WAIT = { most: '24h' };

/** Validates a configuration, checks its references and fills in the defaults. */
export function resolveConfig(input: unknown): Settings {
  const config = checkConfig(input);
  return Audit.run((audit) => {
    const adminKeyHash = keyHashOf('adminKey', config.adminKey, audit);
    const apps = resolveEach(config.apps, (name, app) => appOf(name, app, audit));
    const tenants = resolveEach(config.tenants, (name, tenant) => tenantOf(name, tenant, audit));
    const accounts = resolveEach(config.accounts, (name, account) => accountOf(name, account, { apps }, audit));
    const numbers = resolveEach(config.numbers, (name, number) => numberOf(name, number, { accounts, tenants }, audit));
    return {
      listen: listenOf(config, audit),
      store: storeOf(config.store ?? DEFAULTS.store, audit),
      adminKeyHash,
      shortKeys: shortKeysIn(config),
      secretsKey: config.secretsKey,
      logLevel: config.logLevel ?? DEFAULTS.logLevel,
      threads: config.threads ?? DEFAULTS.threads,
      ...slotsOf(config, audit),
      policy: config.policy ?? DEFAULTS.policy,
      sendTimeoutMs: audit.durationMs('sendTimeout', config.sendTimeout ?? DEFAULTS.sendTimeout, LONGEST_WAIT),
      graphWaitMs: audit.durationMs('graphWait', config.graphWait ?? DEFAULTS.graphWait, LONGEST_WAIT),
      deliveredWaitMs: audit.durationMs('deliveredWait', config.deliveredWait ?? DEFAULTS.deliveredWait, LONGEST_WAIT),
      retentionMs: audit.durationMs('retention', config.retention ?? DEFAULTS.retention),
      lanes: perLane((lane) => laneOf(lane, config.lanes?.[lane] ?? {}, audit)),
      autoPause: autoPauseOf(config),
      apps,
      accounts,
      numbers,
      tenants,
      rabbitmq: config.rabbitmq && rabbitOf(config.rabbitmq, tenants, audit),
      kafka: config.kafka && kafkaOf(config.kafka, tenants, audit),
      sqs: config.sqs && sqsOf(config.sqs, tenants, audit),
    };
  });
}

export function resolveTenant(name: string, value: unknown): TenantSettings {
  const tenant = checkTenant(value, `tenants.${checkName(name, 'name')}`);
  return Audit.run((audit) => tenantOf(name, tenant, audit));
}

export function resolveAccount(name: string, value: unknown, known: Pick<Settings, 'apps'>): AccountSettings {
  const account = checkAccount(value, `accounts.${checkName(name, 'name')}`);
  return Audit.run((audit) => accountOf(name, account, known, audit));
}

export function resolveNumber(
  name: string,
  value: unknown,
  known: Pick<Settings, 'accounts' | 'tenants'>,
): NumberSettings {
  const number = checkNumber(value, `numbers.${checkName(name, 'name')}`);
  return Audit.run((audit) => numberOf(name, number, known, audit));
}

/** Whether `store` is anything but a file's path. */
export function isStoreUrl(store: string): boolean {
  return /^[a-z][a-z\d+]+:\/\//i.test(store);
}

function resolveEach<Entry, Resolved>(
  entries: Record<string, Entry> | undefined,
  resolve: (name: string, entry: Entry) => Resolved,
): Map<string, Resolved> {
  return new Map(Object.entries(entries ?? {}).map(([name, entry]) => [name, resolve(name, entry)]));
}

function shortKeysIn({ adminKey, tenants = {} }: Config): string[] {
  const keys = Object.entries(tenants).map(([name, { key }]) => [`tenants.${name}.key`, key] as const);
  return [['adminKey', adminKey] as const, ...keys].flatMap(([path, key]) => (isShortKey(key) ? path : []));
}

function listenOf({ listen, adminKey }: Config, audit: Audit): Settings['listen'] {
  if (listen === undefined) return undefined;
  if (adminKey === undefined) {
    audit.report('adminKey', 'is missing, and fairlane does not listen without one. Write a long random key.');
  }
  const { ipv6, host, port } = ADDRESS.exec(String(listen))?.groups ?? {};
  if (port === undefined || Number(port) > 65_535) {
    audit.report(
      'listen',
      `is not valid. Write a host and a port up to 65535, such as ${DEFAULTS.listen} or 0.0.0.0:8080.`,
    );
  }
  return { host: ipv6 ?? host ?? '127.0.0.1', port: Number(port) };
}

function storeOf(store: string, audit: Audit): string {
  if (store === IN_MEMORY)
    audit.report('store', 'is :memory:, but messages are always kept on disk. Write a path, such as ./fairlane.db.');
  if (isStoreUrl(store) && !isPostgres(store)) {
    audit.report('store', 'is a URL of an unknown kind. Write the path of an SQLite file, or a postgres:// URL.');
  }
  return store;
}

function slotsOf(config: Config, audit: Audit): Pick<Settings, 'slots' | 'maxSlots'> {
  const slots = config.slots ?? Math.min(DEFAULTS.slots, config.maxSlots ?? DEFAULTS.slots);
  const maxSlots = config.maxSlots ?? slots;
  if (maxSlots < slots)
    audit.report('maxSlots', `is ${maxSlots}, fewer than slots. Write ${slots} or more, or leave it out.`);
  return { slots, maxSlots };
}

function autoPauseOf({ autoPause }: Config): AutoPauseSettings {
  const { failures, optOuts, redQuality, sample } = DEFAULTS.autoPause;
  return {
    failureShare: parsePercentage(autoPause?.failures ?? failures),
    optOutShare: parsePercentage(autoPause?.optOuts ?? optOuts),
    redQuality: autoPause?.redQuality ?? redQuality,
    sample: autoPause?.sample ?? sample,
  };
}
