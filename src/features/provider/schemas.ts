import { type Static, Type } from '@sinclair/typebox';
import { QUALITIES } from '../../core/provider-facts.js';
import { Fields, Nullable, NumberName, Time } from '../../schema/common.js';
import { oneOf } from '../../schema/scalars.js';

const Name = Type.String({
  pattern: '^[a-z0-9_]{1,512}$',
  expected: 'a name of up to 512 lower-case letters, digits and underscores',
});
const Language = Type.String({
  pattern: '^[A-Za-z]{2,3}([_-][A-Za-z0-9]{2,8})?$',
  expected: 'a language such as en_GB',
});
const Components = Type.Array(Type.Record(Type.String(), Type.Unknown()), { description: 'As Meta writes them' });

const TEMPLATE_FIELDS = {
  name: Type.String(),
  language: Type.String(),
  category: Nullable(Type.String({ description: 'MARKETING, UTILITY or AUTHENTICATION' })),
  status: Type.String({ description: 'Such as APPROVED, PENDING, PAUSED or REJECTED' }),
  quality: Nullable(Type.String({ description: 'GREEN, YELLOW or RED' })),
};

export const TemplateView = Type.Object({ ...TEMPLATE_FIELDS, components: Components });
export type TemplateView = Static<typeof TemplateView>;

/** The data of a `template` event. */
export const TemplateEvent = Type.Object({
  number: Type.String(),
  ...TEMPLATE_FIELDS,
  reason: Nullable(Type.String({ description: 'The provider’s reason for a rejection' })),
});
export type TemplateEvent = Static<typeof TemplateEvent>;

export const TemplateQuery = Fields({ from: NumberName, name: Type.Optional(Name) });
export type TemplateQuery = Static<typeof TemplateQuery>;

export const NewTemplate = Fields({
  from: NumberName,
  name: Name,
  language: Language,
  category: Type.String({ pattern: '^[A-Za-z_]{1,32}$', expected: 'MARKETING, UTILITY or AUTHENTICATION' }),
  components: Type.Optional(Components),
  parameter_format: Type.Optional(Type.String()),
  sub_category: Type.Optional(Type.String()),
  allow_category_change: Type.Optional(Type.Boolean()),
  message_send_ttl_seconds: Type.Optional(Type.Integer()),
  cta_url_link_tracking_opted_out: Type.Optional(Type.Boolean()),
  library_template_name: Type.Optional(Type.String()),
  library_template_body_inputs: Type.Optional(Type.Unknown()),
  library_template_button_inputs: Type.Optional(Type.Unknown()),
});
export type NewTemplate = Static<typeof NewTemplate>;

export const TemplateDeletion = Fields({
  from: NumberName,
  name: Name,
  language: Type.Optional(Language),
});
export type TemplateDeletion = Static<typeof TemplateDeletion>;

/** What the provider has said of a number. Null stands for what it has not. */
export const ProviderStatus = Type.Object({
  wabaId: Nullable(Type.String()),
  throughput: Nullable(Type.String({ description: 'The level, such as standard or high' })),
  rate: Nullable(Type.Number({ description: 'Messages a second at that level' })),
  messagingLimit: Nullable(Type.Integer({ description: 'People a day. Null too where there is no limit' })),
  quality: Nullable(oneOf(QUALITIES)),
  callbackOverridden: Type.Boolean({ description: 'A callback override sends its webhooks past fairlane' }),
  checkedAt: Nullable(Time),
  problem: Nullable(Type.String({ description: 'Why the last look-up failed' })),
});
export type ProviderStatus = Static<typeof ProviderStatus>;
