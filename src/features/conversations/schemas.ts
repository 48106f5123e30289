import { type Static, Type } from '@sinclair/typebox';
import { Fields, Nullable, NumberName, PAGE_FIELDS, Recipient, TenantName, Time } from '../../schema/common.js';
import { Timestamp } from '../../schema/scalars.js';
import { MessageView } from '../messages/schemas.js';

export const InboundRequest = Fields({
  number: NumberName,
  from: Recipient,
  at: Type.Optional(Timestamp),
  userId: Type.Optional(Recipient),
  messageId: Type.Optional(Type.String({ minLength: 1, maxLength: 512 })),
});
export type InboundRequest = Static<typeof InboundRequest>;

export const InboundResult = Type.Object({
  duplicate: Type.Boolean(),
  reclassified: Type.Integer({ description: 'Queued messages that became replies' }),
});
export type InboundResult = Static<typeof InboundResult>;

export const TakeoverRequest = Fields({ tenant: TenantName, from: NumberName, to: Recipient });
export type TakeoverRequest = Static<typeof TakeoverRequest>;

const InReplyTo = Nullable(
  Type.Object(
    { message: Type.String(), campaign: Nullable(Type.String()) },
    { description: 'Your message that it quotes, or whose button was tapped' },
  ),
);

export const InboundEvent = Type.Object({
  id: Type.String({ description: 'Names it in `GET /v1/inbound/{id}/media`' }),
  number: Type.String(),
  from: Type.String(),
  userId: Nullable(Type.String()),
  profileName: Nullable(Type.String()),
  at: Time,
  messageId: Nullable(Type.String({ description: 'The provider’s id, for quoting it' })),
  inReplyTo: InReplyTo,
  message: Type.Unsafe<{ type: string; [part: string]: unknown }>(
    Type.Object({}, { additionalProperties: true, description: 'The provider’s message object' }),
  ),
});
export type InboundEvent = Static<typeof InboundEvent>;

export const ConversationQuery = Fields({ tenant: TenantName, from: NumberName, to: Recipient, ...PAGE_FIELDS });
export type ConversationQuery = Static<typeof ConversationQuery>;

export const InboundEntry = Type.Object({
  direction: Type.Literal('in'),
  id: Type.String(),
  at: Time,
  from: Type.String(),
  profileName: Nullable(Type.String()),
  providerId: Nullable(Type.String()),
  inReplyTo: InReplyTo,
  content: Type.Unknown({ description: 'The provider’s message object, without its addressing fields' }),
});
export type InboundEntry = Static<typeof InboundEntry>;

export const OutboundEntry = Type.Object({
  direction: Type.Literal('out'),
  at: Type.String({ description: 'When it was first sent, or else queued' }),
  ...MessageView.properties,
});
export type OutboundEntry = Static<typeof OutboundEntry>;

export const ConversationView = Type.Object({
  windowClosesAt: Nullable(Type.String({ description: 'Null while the 24-hour window is closed' })),
  optedOut: Type.Boolean(),
  data: Type.Array(Type.Union([InboundEntry, OutboundEntry])),
  next: Nullable(Type.String()),
});
export type ConversationView = Static<typeof ConversationView>;

export const ReadRequest = Fields({
  tenant: TenantName,
  from: NumberName,
  to: Recipient,
  typing: Type.Optional(Type.Boolean({ description: 'Also shows that you are typing, for up to 25 seconds' })),
});
export type ReadRequest = Static<typeof ReadRequest>;

export const ReadResult = Type.Object({ id: Type.String({ description: 'The message that was marked as read' }) });
export type ReadResult = Static<typeof ReadResult>;
