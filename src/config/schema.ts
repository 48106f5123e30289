import { type Static, type TRecord, type TSchema, type TString, Type } from '@sinclair/typebox';
import { Fields } from '../schema/common.js';
import { Duration, Name, oneOf } from '../schema/scalars.js';

const { Optional } = Type;

const MAX_SLOTS = 16_384;
const PERCENTAGE = '^(100|\\d{1,2}(\\.\\d{1,4})?) ?%$';

function byName<Entry extends TSchema>(entry: Entry): TRecord<TString, Entry> {
  return Type.Record(Name, entry, { additionalProperties: false, expected: 'an object with one key for each name' });
}

const Secret = Type.String({ minLength: 1, maxLength: 4096, expected: 'the secret as text' });
/** Travels in an Authorization header. */
export const Credential = Type.String({
  pattern: '^[!-~]+$',
  maxLength: 4096,
  expected: 'ASCII text without spaces or line breaks',
});
const MetaId = Type.String({
  pattern: '^\\d{1,32}$',
  expected: 'the id that Meta shows, as digits in quotes, such as "200000000000001"',
});
export const HttpUrl = Type.String({
  pattern: '^https?://\\S+$',
  maxLength: 2048,
  expected: 'a URL that starts with https:// or http://',
});
const Rate = Type.Integer({ minimum: 1, maximum: 10_000_000, expected: 'messages a second, such as 80' });
const Slots = Type.Integer({ minimum: 1, maximum: MAX_SLOTS, expected: 'a count of requests in flight, such as 512' });
const Portion = Type.Union([Type.Integer({ minimum: 0, maximum: 1e9 }), Type.String({ pattern: PERCENTAGE })], {
  examples: ['5%'],
  expected: 'a percentage or a count, such as 5% or 4',
});
const Percentage = Type.String({ pattern: PERCENTAGE, expected: 'a percentage, such as 5%' });
const Path = Type.String({ minLength: 1, maxLength: 4096, expected: 'the path of a file' });
const Words = Type.Array(Type.String({ pattern: '\\S', maxLength: 100, expected: 'a word or a short phrase' }), {
  maxItems: 1000,
  expected: 'a list of words, such as [stop, unsubscribe]',
});
const Forward = Type.Array(Fields({ url: HttpUrl, campaignStatuses: Optional(Type.Boolean()) }), {
  maxItems: 16,
  expected: 'a list such as [{ url: https://example.com/webhook }]',
});

export const LaneConfig = Fields({
  weight: Optional(Type.Integer({ minimum: 1, maximum: 1000 })),
  reservedSlots: Optional(Portion),
  ttl: Optional(Duration),
  targetWait: Optional(Duration),
  retry: Optional(
    Fields({
      attempts: Optional(Type.Integer({ minimum: 1, maximum: 1000 })),
      first: Optional(Duration),
      max: Optional(Duration),
    }),
  ),
  onUnknown: Optional(oneOf(['keep', 'resend'])),
  promoteAfter: Optional(Duration),
});
export type LaneConfig = Static<typeof LaneConfig>;

export const AppConfig = Fields({ appSecret: Secret, verifyToken: Secret, forward: Optional(Forward) });
export type AppConfig = Static<typeof AppConfig>;

export const AccountConfig = Fields({
  token: Optional(Credential),
  tokenFile: Optional(Path),
  app: Optional(Name),
  baseUrl: Optional(HttpUrl),
  rate: Optional(Rate),
  dailyRecipients: Optional(Type.Integer({ minimum: 1, maximum: 1e12, expected: 'people a day, such as 10000' })),
  dailyReserve: Optional(Portion),
  marketingEndpoint: Optional(Type.Boolean()),
  appSecretProof: Optional(Type.Boolean()),
});
export type AccountConfig = Static<typeof AccountConfig>;

export const NumberConfig = Fields({
  account: Name,
  phoneNumberId: MetaId,
  tenants: Type.Array(Name, { minItems: 1, expected: 'a list of the tenants that send from it, such as [acme]' }),
  wabaId: Optional(MetaId),
  messagingAccountId: Optional(MetaId),
  token: Optional(Credential),
  tokenFile: Optional(Path),
  forward: Optional(Forward),
  rate: Optional(Rate),
  reserve: Optional(Portion),
  pair: Optional(Fields({ burst: Optional(Type.Integer({ minimum: 1, maximum: 1e9 })), every: Optional(Duration) })),
  stopWords: Optional(Words),
  startWords: Optional(Words),
});
export type NumberConfig = Static<typeof NumberConfig>;

export const EventsConfig = Fields({
  url: Optional(HttpUrl),
  secret: Optional(Secret),
  previousSecret: Optional(Secret),
  types: Optional(
    Type.Array(
      Type.String({ pattern: '^([a-z_.]{1,64}\\*?|\\*)$', expected: 'a type of event, such as inbound or campaign.*' }),
      { maxItems: 100, expected: 'a list such as [inbound, message.failed, campaign.*]' },
    ),
  ),
  batch: Optional(Type.Integer({ minimum: 1, maximum: 1000, expected: 'the most events in one POST, such as 100' })),
});
export type EventsConfig = Static<typeof EventsConfig>;

export const TenantConfig = Fields({
  key: Optional(Credential),
  weight: Optional(Type.Number({ minimum: 0.01, maximum: 10_000 })),
  criticalTemplates: Optional(
    Type.Array(Type.String({ pattern: '^\\S+$', maxLength: 512, expected: 'a template name, such as login_code' }), {
      maxItems: 10_000,
      expected: 'a list of template names, such as [login_code]',
    }),
  ),
  repliesPerInbound: Optional(Type.Integer({ minimum: 0, maximum: 1e9 })),
  defaultCountry: Optional(
    Type.String({ pattern: '^[A-Za-z]{2}$', examples: ['BR'], expected: 'a two-letter country code, such as BR' }),
  ),
  maxQueued: Optional(Type.Integer({ minimum: 1, maximum: 1e12 })),
  rate: Optional(Type.Number({ minimum: 0.001, maximum: 10_000_000, expected: 'messages a second, such as 20' })),
  dailyMessages: Optional(Type.Integer({ minimum: 0, maximum: 1e12, expected: 'messages a day, such as 50000' })),
  maxMediaBytes: Optional(Type.Integer({ minimum: 0, maximum: 1e15, expected: 'a size in bytes, such as 1000000000' })),
  marketingGap: Optional(Duration),
  events: Optional(EventsConfig),
});
export type TenantConfig = Static<typeof TenantConfig>;

export const RabbitConfig = Fields({
  url: Type.String({ pattern: '^amqps?://\\S+$', expected: 'a URL that starts with amqps:// or amqp://' }),
  prefetch: Optional(Type.Integer({ minimum: 1, maximum: 65_535 })),
  queues: Type.Array(Fields({ name: Type.String({ minLength: 1, maxLength: 255 }), tenant: Name }), {
    minItems: 1,
    expected: 'a list such as [{ name: outbound, tenant: acme }]',
  }),
});
export type RabbitConfig = Static<typeof RabbitConfig>;

const Text = Type.String({ minLength: 1, maxLength: 255 });

export const KafkaConfig = Fields({
  brokers: Type.Array(Type.String({ pattern: '^\\S+:\\d{1,5}$', expected: 'a host and a port, such as kafka:9092' }), {
    minItems: 1,
    expected: 'a list such as [kafka:9092]',
  }),
  groupId: Optional(Text),
  tls: Optional(Type.Boolean()),
  sasl: Optional(
    Fields({ mechanism: oneOf(['plain', 'scram-sha-256', 'scram-sha-512']), username: Text, password: Secret }),
  ),
  topics: Type.Array(Fields({ name: Text, tenant: Name }), {
    minItems: 1,
    expected: 'a list such as [{ name: outbound, tenant: acme }]',
  }),
});
export type KafkaConfig = Static<typeof KafkaConfig>;

export const SqsConfig = Fields({
  region: Optional(Text),
  endpoint: Optional(HttpUrl),
  queues: Type.Array(Fields({ url: HttpUrl, tenant: Name }), {
    minItems: 1,
    expected: 'a list of queues, each with its url and tenant',
  }),
});
export type SqsConfig = Static<typeof SqsConfig>;

export const Config = Fields({
  listen: Optional(
    Type.Union([Type.String(), Type.Integer()], { expected: 'a host and a port, such as 127.0.0.1:8080' }),
  ),
  store: Optional(Type.String({ minLength: 1, expected: 'the path of an SQLite file, or a postgres:// URL' })),
  adminKey: Optional(Credential),
  secretsKey: Optional(Secret),
  logLevel: Optional(oneOf(['silent', 'error', 'warn', 'info', 'debug'])),
  threads: Optional(Type.Integer({ minimum: 1, maximum: 64 })),
  slots: Optional(Slots),
  maxSlots: Optional(Slots),
  policy: Optional(oneOf(['weighted', 'strict'])),
  sendTimeout: Optional(Duration),
  graphWait: Optional(Duration),
  deliveredWait: Optional(Duration),
  retention: Optional(Duration),
  lanes: Optional(
    Fields({ critical: Optional(LaneConfig), interactive: Optional(LaneConfig), bulk: Optional(LaneConfig) }),
  ),
  autoPause: Optional(
    Fields({
      failures: Optional(Percentage),
      optOuts: Optional(Percentage),
      redQuality: Optional(Type.Boolean()),
      sample: Optional(Type.Integer({ minimum: 1, maximum: 1000, expected: 'a count of rows, such as 200' })),
    }),
  ),
  apps: Optional(byName(AppConfig)),
  accounts: Optional(byName(AccountConfig)),
  numbers: Optional(byName(NumberConfig)),
  tenants: Optional(byName(TenantConfig)),
  rabbitmq: Optional(RabbitConfig),
  kafka: Optional(KafkaConfig),
  sqs: Optional(SqsConfig),
});
export type Config = Static<typeof Config>;
