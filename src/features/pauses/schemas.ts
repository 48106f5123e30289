import { type Static, Type } from '@sinclair/typebox';
import { LANES } from '../../core/words.js';
import { Fields, Nullable, NumberName, Time } from '../../schema/common.js';
import { oneOf } from '../../schema/scalars.js';

export const PauseRequest = Fields({
  tenant: Type.Optional(Type.String({ maxLength: 64, description: 'A tenant’s key implies its own.' })),
  number: Type.Optional(NumberName),
  lane: Type.Optional(oneOf(LANES)),
  note: Type.Optional(
    Type.String({ maxLength: 500, pattern: '^[^\\u0000]*$', expected: 'text of at most 500 characters' }),
  ),
});
export type PauseRequest = Static<typeof PauseRequest>;

export const PauseView = Type.Object({
  id: Type.String(),
  tenant: Nullable(Type.String({ description: 'Null for every tenant' })),
  number: Nullable(Type.String({ description: 'Null for every number' })),
  lane: Nullable(oneOf(LANES)),
  note: Nullable(Type.String()),
  by: oneOf(['admin', 'tenant']),
  since: Time,
  message: Type.String({ description: 'What it stops, in a sentence' }),
});
export type PauseView = Static<typeof PauseView>;
