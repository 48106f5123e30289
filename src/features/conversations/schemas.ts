import { type Static, Type } from '@sinclair/typebox';
import { Fields, NumberName, Recipient, TenantName } from '../../schema/common.js';
import { Timestamp } from '../../schema/scalars.js';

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
