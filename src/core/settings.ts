import type { Lane } from './words.js';

// The configuration after validation: defaults filled in, durations in milliseconds, references checked.

/** A count, or a fraction of some whole. */
export type Portion = { count: number } | { fraction: number };

export interface LaneSettings {
  weight: number;
  reservedSlots: Portion;
  ttlMs: number;
  targetWaitMs: number;
  retry: { attempts: number; firstMs: number; maxMs: number };
  onUnknown: 'keep' | 'resend';
  promoteAfterMs: number | undefined;
}

export interface ForwardTarget {
  url: string;
  campaignStatuses: boolean;
}

export interface AppSettings {
  name: string;
  appSecret: string;
  verifyToken: string;
  forward: ForwardTarget[];
}

export interface AccountSettings {
  name: string;
  token: string;
  app: string | undefined;
  /** With the API version, without a trailing slash. */
  baseUrl: string;
  rate: number | undefined;
  dailyRecipients: number | undefined;
  dailyReserve: Portion;
  /** Send campaigns through the provider's marketing endpoint. */
  marketingEndpoint: boolean;
  /** Sign each call with the app's secret, for apps that require it. */
  appSecretProof: boolean;
}

export interface NumberSettings {
  name: string;
  account: string;
  phoneNumberId: string;
  /** The first one owns the number. */
  tenants: string[];
  wabaId: string | undefined;
  messagingAccountId: string | undefined;
  token: string | undefined;
  forward: ForwardTarget[] | undefined;
  rate: number;
  /** If not, `rate` is the default, and gives way to what the provider says. */
  rateIsSet: boolean;
  reserve: Portion;
  pair: { burst: number; everyMs: number };
  /** Undefined stands for the built-in list. */
  stopWords: string[] | undefined;
  startWords: string[] | undefined;
}

export interface TenantSettings {
  name: string;
  /** SHA-256 of its API key, in hex. The key itself is not kept. */
  keyHash: string | undefined;
  weight: number;
  criticalTemplates: string[];
  repliesPerInbound: number;
  defaultCountry: string | undefined;
  maxQueued: number;
  /** Its bulk messages a second, over all its numbers. May be below 1. */
  rate: number | undefined;
  /** Its bulk messages in a rolling day. */
  dailyMessages: number | undefined;
  maxMediaBytes: number;
  marketingGapMs: number | undefined;
  /** The events that it wants, as types or as prefixes that end in `*`. Undefined if it has no `events` setting. */
  eventTypes: string[] | undefined;
  /** Where they are posted. Undefined without a URL. */
  events: EventEndpoint | undefined;
}

/** Marks the name under which a deleted tenant's records wait for retention. No real name holds it. */
export const RETIRED = '~';

/** The name that a tenant had before it was deleted. */
export function liveName(tenant: string): string {
  const mark = tenant.indexOf(RETIRED);
  return mark < 0 ? tenant : tenant.slice(0, mark);
}

export interface EventEndpoint {
  url: string;
  secret: string;
  /** Signs too, while the receiver moves to the new secret. */
  previousSecret: string | undefined;
  /** The most events in one POST. Undefined posts each by itself, unwrapped. */
  batch: number | undefined;
}

/** When a campaign is paused to protect its number. A share of 1 is never passed. */
export interface AutoPauseSettings {
  failureShare: number;
  optOutShare: number;
  redQuality: boolean;
  /** The fewest rows on which a share is judged. */
  sample: number;
}

export interface KafkaSettings {
  brokers: string[];
  groupId: string;
  tls: boolean;
  sasl: { mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512'; username: string; password: string } | undefined;
  topics: { name: string; tenant: string }[];
}

export interface SqsSettings {
  region: string | undefined;
  endpoint: string | undefined;
  queues: { url: string; tenant: string }[];
}

export const ROLES = ['full', 'send', 'read'] as const;
export type Role = (typeof ROLES)[number];

export interface RabbitSettings {
  url: string;
  prefetch: number;
  queues: { name: string; tenant: string }[];
}

export interface Settings {
  listen: { host: string; port: number } | undefined;
  store: string;
  adminKeyHash: string | undefined;
  /** The paths of the keys that are short enough to guess. */
  shortKeys: string[];
  secretsKey: string | undefined;
  logLevel: 'silent' | 'error' | 'warn' | 'info' | 'debug';
  threads: number;
  slots: number;
  /** Equal to `slots` unless growth was asked for. */
  maxSlots: number;
  policy: 'weighted' | 'strict';
  sendTimeoutMs: number;
  graphWaitMs: number;
  /** The time limit of `after: "delivered"`. */
  deliveredWaitMs: number;
  retentionMs: number;
  lanes: Record<Lane, LaneSettings>;
  autoPause: AutoPauseSettings;
  apps: Map<string, AppSettings>;
  accounts: Map<string, AccountSettings>;
  numbers: Map<string, NumberSettings>;
  tenants: Map<string, TenantSettings>;
  rabbitmq: RabbitSettings | undefined;
  kafka: KafkaSettings | undefined;
  sqs: SqsSettings | undefined;
}

export const isPostgres = (store: string): boolean => /^postgres(ql)?:/.test(store);

export function portionOf(portion: Portion, whole: number): number {
  return 'count' in portion ? portion.count : portion.fraction * whole;
}
