import { type Static, Type } from '@sinclair/typebox';
import { Fields, Nullable, PAGE_FIELDS, Time } from '../../schema/common.js';

export const RejectedQuery = Fields({
  limit: PAGE_FIELDS.limit,
  cursor: Type.Optional(Type.String({ pattern: '^\\d{1,15}$', expected: 'the `next` of the page before' })),
});
export type RejectedQuery = Static<typeof RejectedQuery>;

/** A broker's message that fairlane set aside instead of sending it. */
export const RejectedDelivery = Type.Object({
  at: Time,
  tenant: Type.String(),
  broker: Type.String(),
  queue: Type.String(),
  messageId: Nullable(Type.String({ description: 'The broker’s id. For Kafka, PARTITION:OFFSET' })),
  code: Type.String({ description: 'As in an error reply, or possible_duplicate' }),
  cause: Type.String(),
  body: Type.String({ description: 'Its first 64 KiB' }),
});
export type RejectedDelivery = Static<typeof RejectedDelivery>;
