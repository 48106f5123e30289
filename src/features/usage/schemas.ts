import { type Static, Type } from '@sinclair/typebox';
import { Fields, Nullable, NumberName, TenantName } from '../../schema/common.js';

const Day = (description: string) =>
  Type.Optional(Type.String({ maxLength: 40, description, expected: 'a day in UTC, such as 2030-01-31' }));

export const UsageQuery = Fields({
  since: Day('The first day, or a time in it. By default, the first on record.'),
  until: Day('The last day, or a time at which it ends. By default, today.'),
  tenant: TenantName,
  number: Type.Optional(NumberName),
});
export type UsageQuery = Static<typeof UsageQuery>;

export const UsageRow = Type.Object({
  day: Type.String({ description: 'On which the messages were sent, in UTC' }),
  tenant: Type.String(),
  number: Type.String(),
  category: Type.String({ description: 'As the provider prices it' }),
  country: Nullable(Type.String({ description: 'ISO 3166. Null if the recipient’s is not known.' })),
  messages: Type.Integer({ description: 'Those for which a status has given a price, unless they then failed' }),
  billable: Type.Integer({ description: 'Those of them that the provider charges for' }),
});
export type UsageRow = Static<typeof UsageRow>;
