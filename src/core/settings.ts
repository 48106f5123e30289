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
  reserve: Portion;
  pair: { burst: number; everyMs: number };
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
  events: { url: string; secret: string } | undefined;
}

export interface RabbitSettings {
  url: string;
  prefetch: number;
  queues: { name: string; tenant: string }[];
}

export interface Settings {
  listen: { host: string; port: number } | undefined;
  store: string;
  adminKeyHash: string | undefined;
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
  apps: Map<string, AppSettings>;
  accounts: Map<string, AccountSettings>;
  numbers: Map<string, NumberSettings>;
  tenants: Map<string, TenantSettings>;
  rabbitmq: RabbitSettings | undefined;
}

export function portionOf(portion: Portion, whole: number): number {
  return 'count' in portion ? portion.count : portion.fraction * whole;
}
