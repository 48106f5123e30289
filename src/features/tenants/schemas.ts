import { type Static, Type } from '@sinclair/typebox';
import { ROLES } from '../../core/settings.js';
import { Fields, Nullable, PAGE_FIELDS, Time } from '../../schema/common.js';
import { oneOf } from '../../schema/scalars.js';

export const EntryQuery = Fields(PAGE_FIELDS);
export type EntryQuery = Static<typeof EntryQuery>;

/** What a tenant, account or number has when it is read back, besides its settings. A `PUT` ignores these. */
export const EntryFacts = Type.Object({
  name: Type.String(),
  secrets: Type.Array(Type.String(), { description: 'The secret fields that are set. Their values are never shown.' }),
  problem: Type.Optional(Type.String({ description: 'Why this node cannot use the entry' })),
});
export type EntryFacts = Static<typeof EntryFacts>;

export const KeyRequest = Fields({
  label: Type.Optional(
    Type.String({ pattern: '^[^\\x00-\\x1f\\x7f]*$', maxLength: 100, expected: 'up to 100 characters on one line' }),
  ),
  role: Type.Optional(oneOf(ROLES, { default: 'full' })),
});
export type KeyRequest = Static<typeof KeyRequest>;

export const KeyView = Type.Object({
  id: Type.String(),
  tenant: Type.String(),
  label: Type.String(),
  role: oneOf(ROLES),
  createdAt: Time,
  lastUsedAt: Nullable(Type.String({ description: 'Use on another node, or before a restart, is known to a minute' })),
});
export type KeyView = Static<typeof KeyView>;

export const CreatedKey = Type.Object({ ...KeyView.properties, key: Type.String() });
export type CreatedKey = Static<typeof CreatedKey>;
