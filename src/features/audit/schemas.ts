import { type Static, Type } from '@sinclair/typebox';
import { Fields, Nullable, PAGE_FIELDS, TenantName, Time } from '../../schema/common.js';

export const AuditEntry = Type.Object({
  id: Type.String(),
  at: Time,
  action: Type.String({ description: 'The operation’s id in this document, such as pauseCampaign' }),
  admin: Type.Boolean({ description: 'Whether it was done with the admin’s rights' }),
  key: Nullable(
    Type.String({
      description:
        'The key’s id; `adminKey` or `key` for those in the settings. Null for a signal or an embedding program.',
    }),
  ),
  keyLabel: Nullable(Type.String()),
  tenant: Nullable(Type.String({ description: 'Whose things it concerned' })),
  target: Nullable(Type.String({ description: 'The id or name of what it changed' })),
  details: Type.Record(Type.String(), Type.Unknown(), {
    description: 'Its filters and counts. `fields` names the settings or fields that were written.',
  }),
});
export type AuditEntry = Static<typeof AuditEntry>;

export const AuditQuery = Fields({ tenant: TenantName, ...PAGE_FIELDS });
export type AuditQuery = Static<typeof AuditQuery>;
