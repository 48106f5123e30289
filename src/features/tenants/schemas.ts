import { type Static, Type } from '@sinclair/typebox';
import { Fields, PAGE_FIELDS } from '../../schema/common.js';

export const EntryQuery = Fields(PAGE_FIELDS);
export type EntryQuery = Static<typeof EntryQuery>;

/** What a tenant, account or number has when it is read back, besides its settings. A `PUT` ignores these. */
export const EntryFacts = Type.Object({
  name: Type.String(),
  secrets: Type.Array(Type.String(), { description: 'The secret fields that are set. Their values are never shown.' }),
  problem: Type.Optional(Type.String({ description: 'Why this node cannot use the entry' })),
});
export type EntryFacts = Static<typeof EntryFacts>;
