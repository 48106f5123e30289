import { type Static, Type } from '@sinclair/typebox';
import { TURN_REASONS } from '../../core/scheduler/parts.js';
import { CATEGORIES, LANE_REASONS, LANES, MESSAGE_STATES, WAIT_REASONS, WORK_CLASSES } from '../../core/words.js';
import { Fields, Nullable, NumberName, PAGE_FIELDS, Recipient, TenantName, Time } from '../../schema/common.js';
import { Duration, oneOf, Timestamp } from '../../schema/scalars.js';

export const MAX_BATCH = 1000;

/** Its parts are checked by type in `whatsapp/content.ts`. */
export const Content = Type.Unsafe<{ type: string; [part: string]: unknown }>(
  Type.Object(
    {},
    {
      additionalProperties: true,
      description: 'The provider’s message object, without the addressing fields',
      expected: 'a message object, such as {"type":"text","text":{"body":"Hello"}}',
    },
  ),
);

export const SendRequest = Fields({
  tenant: TenantName,
  from: NumberName,
  to: Recipient,
  content: Content,
  fallback: Type.Optional(
    Type.Unsafe<Static<typeof Content>>({
      ...Content,
      description: 'A template that goes in its place if the provider says that the 24-hour window is closed',
      expected: 'a template message, such as {"type":"template","template":{…}}',
    }),
  ),
  idempotencyKey: Type.Optional(
    Type.String({ minLength: 1, maxLength: 255, pattern: '^[^\\u0000]*$', expected: 'up to 255 characters' }),
  ),
  sendAt: Type.Optional(Timestamp),
  expiresAt: Type.Optional(Timestamp),
  ttl: Type.Optional(Duration),
  lane: Type.Optional(oneOf(LANES, { description: 'Can lower the lane that the message would get, never raise it' })),
  metadata: Type.Optional(Type.Unknown({ description: 'Yours: up to 4 KiB of JSON, returned with the message' })),
  after: Type.Optional(oneOf(['delivered'], { description: 'Wait until the message before it was delivered' })),
});
export type SendRequest = Static<typeof SendRequest>;

export const SendBatch = Fields({
  tenant: TenantName,
  messages: Type.Array(SendRequest, {
    minItems: 1,
    maxItems: MAX_BATCH,
    expected: `a list of 1 to ${MAX_BATCH} messages`,
  }),
});

export type SendBatch = Static<typeof SendBatch>;

export const MessageView = Type.Object({
  id: Type.String(),
  tenant: Type.String(),
  from: Type.String(),
  to: Type.String(),
  campaign: Nullable(Type.String()),
  lane: oneOf(LANES),
  laneReason: oneOf(LANE_REASONS),
  workClass: oneOf(WORK_CLASSES),
  category: Nullable(oneOf(CATEGORIES, { description: 'That of its template, once it is known' })),
  pricing: Nullable(
    Type.Object(
      { category: Type.String(), type: Nullable(Type.String()), billable: Type.Boolean() },
      { description: 'What the provider charges, once a status has said' },
    ),
  ),
  usedFallback: Type.Boolean({ description: 'The window was closed, so its `fallback` took its place' }),
  state: oneOf(MESSAGE_STATES),
  reason: Nullable(Type.String({ description: 'Why it failed or was skipped, or why the provider holds it back' })),
  waiting: Nullable(Type.Object({ reason: oneOf(WAIT_REASONS), until: Nullable(Time) })),
  createdAt: Time,
  expiresAt: Nullable(Time),
  providerId: Nullable(Type.String()),
  metadata: Type.Unknown(),
  content: Type.Optional(Type.Unknown({ description: 'With `include=content`. Null once erased' })),
  attempts: Type.Array(
    Type.Object({
      startedAt: Time,
      endedAt: Nullable(Time),
      why: oneOf(TURN_REASONS),
      outcome: Nullable(oneOf(['accepted', 'throttled', 'deferred', 'held', 'rejected', 'unknown', 'unsent'])),
      providerId: Nullable(Type.String()),
      error: Nullable(Type.Object({ code: Nullable(Type.Integer()), message: Type.String() })),
    }),
  ),
});
export type MessageView = Static<typeof MessageView>;

export const MessageQuery = Fields({
  tenant: TenantName,
  state: Type.Optional(oneOf(MESSAGE_STATES)),
  lane: Type.Optional(oneOf(LANES)),
  campaign: Type.Optional(Type.String({ maxLength: 64 })),
  from: Type.Optional(NumberName),
  to: Type.Optional(Recipient),
  providerId: Type.Optional(Type.String({ maxLength: 512 })),
  reason: Type.Optional(Type.String({ maxLength: 64, pattern: '^\\w+$', expected: 'a reason, such as "expired"' })),
  since: Type.Optional(Timestamp),
  until: Type.Optional(Timestamp),
  include: Type.Optional(oneOf(['content'])),
  ...PAGE_FIELDS,
});
export type MessageQuery = Static<typeof MessageQuery>;

const { limit: _limit, cursor: _cursor, include: _include, ...FILTERS } = MessageQuery.properties;

export const MessageFilter = Fields({
  ...FILTERS,
  dryRun: Type.Optional(Type.Boolean({ description: 'Only count the messages' })),
});
export type MessageFilter = Static<typeof MessageFilter>;
