import { type Static, Type } from '@sinclair/typebox';
import { CAMPAIGN_STATES, MESSAGE_STATES, type MessageState } from '../../core/words.js';
import { Fields, Nullable, NumberName, PAGE_FIELDS, TenantName, Time } from '../../schema/common.js';
import { oneOf, Timestamp } from '../../schema/scalars.js';
import { Content } from '../messages/schemas.js';

const Label = (description: string) =>
  Type.String({
    minLength: 1,
    maxLength: 200,
    pattern: '^[^\\u0000-\\u001f]*$',
    description,
    expected: 'one line of up to 200 characters',
  });

const LocalTime = Type.String({ pattern: '^([01]\\d|2[0-3]):[0-5]\\d$', expected: 'a time of day, such as 09:00' });

const SendWindow = Fields({
  from: LocalTime,
  to: LocalTime,
  timeZone: Type.Optional(Label('An IANA name, such as Europe/London')),
  timeZoneColumn: Type.Optional(Label('The column that holds each recipient’s time zone')),
});

export const CampaignRequest = Fields({
  tenant: TenantName,
  name: Label('For people to know it by'),
  from: NumberName,
  content: Content,
  sendAt: Type.Optional(Timestamp),
  expiresAt: Type.Optional(Timestamp),
  sendWindow: Type.Optional(SendWindow),
});
export type CampaignRequest = Static<typeof CampaignRequest>;

/** Null clears a field. */
export const CampaignChanges = Fields({
  name: Type.Optional(CampaignRequest.properties.name),
  sendAt: Type.Optional(Nullable(Timestamp)),
  expiresAt: Type.Optional(Nullable(Timestamp)),
  sendWindow: Type.Optional(Nullable(SendWindow)),
});
export type CampaignChanges = Static<typeof CampaignChanges>;

export const CampaignQuery = Fields({
  tenant: TenantName,
  state: Type.Optional(oneOf(CAMPAIGN_STATES)),
  ...PAGE_FIELDS,
});
export type CampaignQuery = Static<typeof CampaignQuery>;

export const Forecast = Type.Object({
  finishesAt: Nullable(Type.String({ description: 'Null while it is paused or held, or when nothing is left' })),
  willExpire: Type.Integer({ description: 'Rows that the deadline will overtake' }),
  limitedBy: Nullable(
    oneOf(['number_rate', 'provider_throttle', 'account_rate', 'daily_limit', 'send_window', 'held', 'paused']),
  ),
});
export type Forecast = Static<typeof Forecast>;

const Tally = (description: string) =>
  Type.Unsafe<Record<string, number>>(Type.Object({}, { additionalProperties: Type.Integer(), description }));

export const CampaignView = Type.Object({
  id: Type.String(),
  tenant: Type.String(),
  name: Type.String(),
  from: Type.String(),
  state: oneOf(CAMPAIGN_STATES),
  content: Content,
  total: Type.Integer(),
  counts: Type.Unsafe<Record<MessageState, number>>(
    Type.Object(Object.fromEntries(MESSAGE_STATES.map((state) => [state, Type.Integer()])), {
      description: 'Every state, adding up to `total`',
    }),
  ),
  reasons: Tally('Why rows failed or were skipped, adding up to those two counts'),
  forecast: Forecast,
  pause: Nullable(
    Type.Object(
      { cause: Type.String(), code: Nullable(Type.Integer()), message: Type.String() },
      { description: 'Why fairlane paused it. Null if a person did' },
    ),
  ),
  importing: Type.Boolean({ description: 'An upload is being read, and its rows are not final' }),
  createdAt: Time,
  sendAt: Nullable(Time),
  expiresAt: Nullable(Time),
  sendWindow: Nullable(SendWindow),
  startedAt: Nullable(Time),
  finishedAt: Nullable(Time),
});
export type CampaignView = Static<typeof CampaignView>;

export const RecipientOptions = Fields({
  phoneColumn: Type.Optional(Label('Default: found by its usual names')),
  countryColumn: Type.Optional(Label('The column that holds each row’s country')),
  country: Type.Optional(Label('For numbers with no country code. Default: the tenant’s `defaultCountry`')),
  sheet: Type.Optional(Label('Default: the first with a phone column')),
  encoding: Type.Optional(Label('Of a text file, such as windows-1252. Default: UTF-8')),
  dryRun: Type.Optional(Type.Boolean({ description: 'Check the file and the template, and add nobody' })),
});
export type RecipientOptions = Static<typeof RecipientOptions>;

export const RecipientReport = Type.Object({
  added: Type.Integer(),
  duplicates: Type.Integer(),
  rejected: Type.Integer(),
  byCountry: Tally('Of the added rows'),
  problems: Type.Array(Type.Object({ row: Type.Integer(), column: Type.String(), message: Type.String() })),
  notes: Type.Array(Type.String(), { description: 'What was assumed or changed' }),
  columns: Type.Array(Type.String(), { description: 'The file’s header' }),
  samples: Type.Array(Type.Object({ row: Type.Integer(), to: Type.String(), content: Content }), {
    description: 'The first rows, as they would go',
  }),
  forecast: Forecast,
  obstacles: Type.Optional(Type.Array(Type.String(), { description: 'In a dry run: why a start would be refused' })),
});
export type RecipientReport = Static<typeof RecipientReport>;

export const RetryRequest = Fields({
  includeUnknown: Type.Optional(Type.Boolean({ description: 'Also rows that may have been delivered already' })),
});
export type RetryRequest = Static<typeof RetryRequest>;

export const RetriedCampaign = Type.Object({ ...CampaignView.properties, requeued: Type.Integer() });
export type RetriedCampaign = Static<typeof RetriedCampaign>;
