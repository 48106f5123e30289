import { type Static, Type } from '@sinclair/typebox';
import { oneOf, Timestamp } from '../schema/scalars.js';
import { Fields, Nullable, NumberName, PAGE_FIELDS, Recipient, TenantName, Time } from './common.js';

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

export const OptOutRequest = Fields({
  from: NumberName,
  contacts: Type.Array(Recipient, { minItems: 1, maxItems: 10_000, expected: 'a list of 1 to 10000 contacts' }),
});
export type OptOutRequest = Static<typeof OptOutRequest>;

export const OptOutQuery = Fields({ from: NumberName, ...PAGE_FIELDS });
export type OptOutQuery = Static<typeof OptOutQuery>;

export const OptOut = Type.Object({
  contact: Nullable(Type.String({ description: 'Null once the person has been erased' })),
  source: oneOf(['api', 'provider']),
  at: Time,
});
export type OptOut = Static<typeof OptOut>;
