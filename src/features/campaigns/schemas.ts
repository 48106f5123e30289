import { type Static, Type } from '@sinclair/typebox';
import { AUDIENCES } from '../../core/campaign-audience.js';
import { LIMITS } from '../../core/forecast.js';
import { CAMPAIGN_STATES, CATEGORIES, MESSAGE_STATES, type MessageState } from '../../core/words.js';
import { Fields, Nullable, NumberName, PAGE_FIELDS, Recipient, TenantName, Time } from '../../schema/common.js';
import { oneOf, Timestamp } from '../../schema/scalars.js';
import type { Preview as Wording } from '../../whatsapp/preview.js';
import { Content, SendRequest } from '../messages/schemas.js';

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

const Rate = Type.Number({
  minimum: 0.001,
  maximum: 1_000_000,
  description: 'The most messages a second',
  expected: 'messages a second, such as 5 or 0.5',
});

const Defaults = Type.Unsafe<Record<string, string>>(
  Type.Object(
    {},
    { additionalProperties: Label('The text'), description: 'What stands in for an empty cell, by column' },
  ),
);

const RowNumber = Type.Integer({ minimum: 1, description: 'In the latest file. Default: its first recipient’s' });

export const CampaignRequest = Fields({
  tenant: TenantName,
  name: Label('For people to know it by'),
  from: NumberName,
  content: Content,
  defaults: Type.Optional(Defaults),
  idempotencyKey: SendRequest.properties.idempotencyKey,
  rate: Type.Optional(Rate),
  sendAt: Type.Optional(Timestamp),
  expiresAt: Type.Optional(Timestamp),
  sendWindow: Type.Optional(SendWindow),
});
export type CampaignRequest = Static<typeof CampaignRequest>;

/** Null clears a field. `from`, `content` and `defaults` can change only in a draft with no rows. */
export const CampaignChanges = Fields({
  name: Type.Optional(CampaignRequest.properties.name),
  from: Type.Optional(NumberName),
  content: Type.Optional(Content),
  defaults: Type.Optional(Nullable(Defaults)),
  rate: Type.Optional(Nullable(Rate)),
  sendAt: Type.Optional(Nullable(Timestamp)),
  expiresAt: Type.Optional(Nullable(Timestamp)),
  sendWindow: Type.Optional(Nullable(SendWindow)),
  allowRepeat: Type.Optional(Type.Boolean({ description: 'Change `sendAt` although it then repeats a campaign' })),
});
export type CampaignChanges = Static<typeof CampaignChanges>;

export const CampaignQuery = Fields({
  tenant: TenantName,
  state: Type.Optional(oneOf(CAMPAIGN_STATES)),
  from: Type.Optional(NumberName),
  search: Type.Optional(Label('Part of a name, in any case, or an id')),
  ...PAGE_FIELDS,
});
export type CampaignQuery = Static<typeof CampaignQuery>;

export const Forecast = Type.Object({
  finishesAt: Nullable(Type.String({ description: 'Null while it is paused or held, or when nothing is left' })),
  willExpire: Type.Integer({ description: 'Rows that the deadline will overtake' }),
  limitedBy: Nullable(oneOf([...LIMITS, 'held', 'paused'])),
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
  defaults: Defaults,
  columns: Type.Array(Type.String(), { description: 'Those that the content uses, then those that were kept' }),
  total: Type.Integer(),
  counts: Type.Unsafe<Record<MessageState, number>>(
    Type.Object(Object.fromEntries(MESSAGE_STATES.map((state) => [state, Type.Integer()])), {
      description: 'Every state, adding up to `total`',
    }),
  ),
  reasons: Tally('Why rows failed or were skipped, adding up to those two counts'),
  heldForQuality: Type.Integer({ description: 'Accepted rows that the provider holds while it assesses the template' }),
  funnel: Type.Object({
    rows: Type.Integer({ description: 'Of the files: `total`, `rejected` and `duplicates`' }),
    rejected: Type.Integer(),
    duplicates: Type.Integer(),
    sent: Type.Integer({ description: 'Taken by the provider and not failed since, so also those delivered' }),
    delivered: Type.Integer({ description: 'Also those read' }),
    read: Type.Integer(),
    buttons: Tally('People who tapped each button, by its title'),
  }),
  engagement: Type.Object(
    { replied: Type.Integer(), clicked: Type.Integer(), optedOut: Type.Integer() },
    { description: 'People, each counted once. A tap on a button is a reply too' },
  ),
  forecast: Forecast,
  pause: Nullable(
    Type.Object(
      { cause: Type.String(), code: Nullable(Type.Integer()), message: Type.String() },
      { description: 'Why fairlane paused it. Null if a person did' },
    ),
  ),
  pausedBy: Nullable(oneOf(['admin', 'tenant', 'fairlane'])),
  importing: Type.Boolean({ description: 'An upload is being read, and its rows are not final' }),
  createdAt: Time,
  rate: Nullable(Rate),
  sendAt: Nullable(Time),
  expiresAt: Nullable(Time),
  sendWindow: Nullable(SendWindow),
  startedAt: Nullable(Time),
  finishedAt: Nullable(Time),
});
export type CampaignView = Static<typeof CampaignView>;

const Preview = Nullable(
  Type.Unsafe<Wording>(
    Type.Object(
      {
        header: Nullable(
          Type.Object({ format: Type.String(), text: Nullable(Type.String()), link: Nullable(Type.String()) }),
        ),
        body: Type.String(),
        footer: Nullable(Type.String()),
        buttons: Type.Array(Type.Object({ type: Type.String(), text: Type.String(), detail: Nullable(Type.String()) })),
      },
      { description: 'As its recipient reads it. Null if the template’s wording is not known' },
    ),
  ),
);

const FilledRow = Type.Object({ row: Type.Integer(), to: Type.String(), content: Content, preview: Preview });

export const PreviewQuery = Fields({ row: Type.Optional(RowNumber) });
export type PreviewQuery = Static<typeof PreviewQuery>;

export const CampaignPreview = Type.Object({
  ...FilledRow.properties,
  next: Nullable(Type.Integer({ description: 'The next recipient’s row' })),
});
export type CampaignPreview = Static<typeof CampaignPreview>;

export const TestRequest = Fields({
  to: Recipient,
  row: Type.Optional(RowNumber),
  idempotencyKey: SendRequest.properties.idempotencyKey,
});
export type TestRequest = Static<typeof TestRequest>;

const OMISSIONS = ['rejected', 'duplicate', 'opted_out', 'frequency_cap'] as const;
const WARNINGS = [
  'window_closed',
  'us_marketing',
  'start_passed',
  'held',
  'paused',
  'will_expire',
  'template_quality',
  'template_unchecked',
] as const;

export const CampaignReview = Type.Object({
  recipients: Type.Integer({ description: 'Those who will be sent to, as things stand' }),
  leftOut: Type.Unsafe<Record<(typeof OMISSIONS)[number], number>>(
    Type.Object(Object.fromEntries(OMISSIONS.map((reason) => [reason, Type.Integer()]))),
  ),
  examples: Type.Array(
    Type.Object({
      row: Type.Integer(),
      to: Type.String(),
      reason: oneOf(OMISSIONS),
      column: Type.String(),
      message: Type.String(),
    }),
    { description: 'The first 100 that are left out for each reason' },
  ),
  startsAt: Nullable(Type.String({ description: 'When the first row can leave, if it is started now' })),
  forecast: Forecast,
  billed: Type.Object({
    category: Nullable(oneOf(CATEGORIES)),
    total: Type.Integer(),
    byCountry: Tally('If all are delivered'),
  }),
  warnings: Type.Array(Type.Object({ code: oneOf(WARNINGS), message: Type.String() })),
  obstacles: Type.Array(Type.Object({ path: Type.String(), message: Type.String() }), {
    description: 'Why a start would be refused',
  }),
  repeats: Nullable(
    Type.Object({ id: Type.String(), name: Type.String() }, { description: 'A start needs `allowRepeat`' }),
  ),
});
export type CampaignReview = Static<typeof CampaignReview>;

export const StartRequest = Fields({
  allowRepeat: Type.Optional(Type.Boolean({ description: 'Start although it repeats a recent campaign' })),
});
export type StartRequest = Static<typeof StartRequest>;

export const ReportQuery = Fields({
  rows: Type.Optional(oneOf(['all'], { description: 'Also the rows that were rejected or repeated' })),
});
export type ReportQuery = Static<typeof ReportQuery>;

export const FileOptions = Fields({
  sheet: Type.Optional(Label('Default: the first with a phone column')),
  encoding: Type.Optional(Label('Of a text file, such as windows-1252. Default: UTF-8')),
});
export type FileOptions = Static<typeof FileOptions>;

export const CampaignFile = Type.Object({
  columns: Type.Array(Type.String()),
  phoneColumn: Nullable(Type.String({ description: 'Null if an upload would have to name it' })),
  rows: Type.Array(Type.Array(Type.String()), { description: 'The first few' }),
});
export type CampaignFile = Static<typeof CampaignFile>;

export const RecipientOptions = Fields({
  fromFile: Type.Optional(Type.Boolean({ description: 'In place of a body: the file that was put to `…/file`' })),
  fromCampaign: Type.Optional(Label('In place of a body: the id of an earlier campaign, with `who`')),
  who: Type.Optional(oneOf(AUDIENCES)),
  keep: Type.Optional(
    Type.String({
      maxLength: 2000,
      description: 'More columns for the report and for follow-ups',
      expected: 'column names with commas between them',
    }),
  ),
  phoneColumn: Type.Optional(Label('Default: found by its usual names')),
  countryColumn: Type.Optional(Label('The column that holds each row’s country')),
  country: Type.Optional(Label('For numbers with no country code. Default: the tenant’s `defaultCountry`')),
  ...FileOptions.properties,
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
  samples: Type.Array(FilledRow, {
    description: 'The first rows, as they would go',
  }),
  forecast: Forecast,
  obstacles: Type.Optional(Type.Array(Type.String(), { description: 'In a dry run: why a start would be refused' })),
  review: Type.Optional(CampaignReview),
});
export type RecipientReport = Static<typeof RecipientReport>;

export const RetryRequest = Fields({
  includeUnknown: Type.Optional(Type.Boolean({ description: 'Also rows that may have been delivered already' })),
});
export type RetryRequest = Static<typeof RetryRequest>;

export const RetriedCampaign = Type.Object({ ...CampaignView.properties, requeued: Type.Integer() });
export type RetriedCampaign = Static<typeof RetriedCampaign>;
