import { type Static, type TObject, type TPartial, type TProperties, Type } from '@sinclair/typebox';
import { assertFits } from './misfit.js';
import type { TemplateDefinition } from './templates.js';

/** Every field is optional, and a misspelt one is refused. */
export function settings<Fields extends TProperties>(fields: Fields): TPartial<TObject<Fields>> {
  return Type.Partial(Type.Object(fields), { additionalProperties: false });
}

export function oneOf<const Value extends string | number>(...values: Value[]) {
  return Type.Union(
    values.map((value) => Type.Literal(value)),
    { description: `one of ${values.join(', ')}` },
  );
}

const amount = Type.Number({ minimum: 0 });
const count = Type.Integer({ minimum: 1 });
const delayMs = Type.Number({ minimum: 0, maximum: 86_400_000 });
const chance = Type.Number({ minimum: 0, maximum: 1 });
const chanceByCode = Type.Record(Type.Integer(), chance, { additionalProperties: false });
const rate = Type.Union([amount, Type.Literal(Infinity)], { description: 'messages a second, such as 80' });
const pem = Type.Unsafe<string | Buffer>(Type.Union([Type.String(), Type.Uint8Array()], { description: 'PEM text' }));
const status = oneOf('sent', 'delivered', 'read', 'played', 'failed');

const numberSchema = settings({
  rate,
  wabaId: Type.String(),
  portfolioId: Type.String(),
  coexistence: Type.Boolean(),
  displayPhoneNumber: Type.String(),
  throughputLevel: Type.String(),
  messagingLimit: Type.String(),
  quality: Type.String(),
  status: Type.String(),
  callbackOverride: Type.String(),
  countryCodeWithoutPlus: Type.String({ pattern: '^\\d{1,3}$' }),
});

const webhookSchema = Type.Object(
  {
    url: Type.String({ pattern: '^https?://[^\\s/]+', description: 'an http or https URL' }),
    appSecret: Type.String({ minLength: 1 }),
    ...settings({
      statuses: Type.Array(status),
      delayMs,
      shuffle: Type.Boolean(),
      duplicate: Type.Boolean(),
      beforeReply: Type.Boolean(),
      perPost: Type.Integer({ minimum: 1, maximum: 1000 }),
      callbackDataOnFailed: Type.Boolean(),
      escapeSlashes: Type.Boolean(),
      concurrency: count,
      timeoutMs: delayMs,
      retryDelaysMs: Type.Array(delayMs),
    }).properties,
  },
  { additionalProperties: false },
);

const templateSchema = Type.Object({
  name: Type.String(),
  language: Type.String(),
  components: Type.Optional(Type.Array(Type.Object({ type: Type.String() }))),
});

const optionsSchema = settings({
  port: Type.Integer({ minimum: 0, maximum: 65_535 }),
  host: Type.String({ minLength: 1 }),
  tls: Type.Object({ key: pem, cert: pem }),
  ledger: Type.Boolean(),
  latencyMs: delayMs,
  jitterMs: delayMs,

  rate,
  rateAlgorithm: oneOf('sliding', 'fixed', 'bucket'),
  throttledUseRate: Type.Boolean(),
  receiptsUseRate: Type.Boolean(),
  marketingSharesRate: Type.Boolean(),
  throttleStatus: oneOf(400, 429),
  retryAfterSeconds: amount,
  usageHeaders: settings({ percent: amount, regainAccessMinutes: amount, appPercent: amount }),
  pair: settings({ model: oneOf('bucket', 'debt'), burst: count, intervalMs: count }),
  dailyRecipients: amount,
  enforceWindow: Type.Boolean(),
  refuseInReply: Type.Array(Type.Integer()),

  tokens: Type.Array(Type.String()),
  requireAppSecretProof: Type.Boolean(),
  appSecret: Type.String({ minLength: 1 }),

  numbers: Type.Record(Type.String(), numberSchema),
  strictNumbers: Type.Boolean(),
  wabas: Type.Record(Type.String(), settings({ subscribed: Type.Boolean(), callbackOverride: Type.String() })),
  templates: Type.Array(Type.Unsafe<TemplateDefinition>(templateSchema)),
  filledBodyLimit: count,
  lengthUnit: oneOf('codePoints', 'utf16'),
  waIdOf: Type.Function([Type.String()], Type.String()),

  mediaLifetimeMs: amount,
  strictMedia: Type.Boolean(),
  badMediaCode: oneOf(100, 131009, 131053),
  kilobyte: oneOf(1000, 1024),

  lookUpFault: Type.Union([Type.Literal('hang'), Type.Integer()], { description: 'hang, or an error code' }),
  seed: Type.Integer(),
  faults: settings({ errors: chanceByCode, cut: chance, hang: chance, html502: chance, failLater: chanceByCode }),
  webhook: webhookSchema,
});

export type MockOptions = Static<typeof optionsSchema>;
export type NumberOptions = Static<typeof numberSchema>;
export type WebhookOptions = Static<typeof webhookSchema>;
export type StatusName = Static<typeof status>;

/** Replaces whole top-level options. `undefined` restores a default, as does `null`, since JSON has no `undefined`. */
export function applyOptions(current: MockOptions, changes: MockOptions): MockOptions {
  const given = Object.entries({ ...current, ...changes }).filter(([, value]) => value !== undefined && value !== null);
  const options: unknown = Object.fromEntries(given);
  assertFits(optionsSchema, options, 'options');
  if (options.requireAppSecretProof && !appSecretOf(options)) {
    throw new TypeError('options.requireAppSecretProof has no secret to check against. Set options.appSecret.');
  }
  return options;
}

export function appSecretOf(options: MockOptions): string | undefined {
  return options.appSecret ?? options.webhook?.appSecret;
}
