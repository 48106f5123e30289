import { type Static, Type } from '@sinclair/typebox';
import { Fields, Recipient } from '../../schema/common.js';

export const EraseRequest = Fields({
  contact: Recipient,
  tenant: Type.Optional(Type.String({ maxLength: 64, description: 'With the admin key, limits it to one tenant' })),
});
export type EraseRequest = Static<typeof EraseRequest>;

export const Erased = Type.Object({
  messages: Type.Integer({ description: 'Messages and campaign rows that were scrubbed' }),
});
export type Erased = Static<typeof Erased>;
