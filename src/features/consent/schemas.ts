import { type Static, Type } from '@sinclair/typebox';
import { OPT_OUT_SOURCES } from '../../core/admission/consent.js';
import { Fields, Nullable, NumberName, PAGE_FIELDS, Recipient, Time } from '../../schema/common.js';
import { oneOf } from '../../schema/scalars.js';

export const OptOutRequest = Fields({
  from: NumberName,
  contacts: Type.Array(Recipient, { minItems: 1, maxItems: 10_000, expected: 'a list of 1 to 10000 contacts' }),
});
export type OptOutRequest = Static<typeof OptOutRequest>;

export const OptOutsChanged = Type.Object({
  contacts: Type.Integer({ description: 'How many are now as was asked' }),
  stillOptedOut: Type.Optional(
    Type.Array(Type.String(), {
      description: 'On a shared number, those with an opt-out that this tenant may not remove',
    }),
  ),
});
export type OptOutsChanged = Static<typeof OptOutsChanged>;

export const OptOutQuery = Fields({ from: NumberName, ...PAGE_FIELDS });
export type OptOutQuery = Static<typeof OptOutQuery>;

export const OptOut = Type.Object({
  contact: Nullable(
    Type.String({ description: 'Null once the person has been erased, and to a later owner of the number' }),
  ),
  source: oneOf(OPT_OUT_SOURCES),
  at: Time,
});
export type OptOut = Static<typeof OptOut>;

/** The data of `opt_out` and `opt_in` events. */
export const OptOutEvent = Type.Object({
  number: Type.String(),
  contact: Type.String(),
  source: oneOf(OPT_OUT_SOURCES),
  at: Time,
});
export type OptOutEvent = Static<typeof OptOutEvent>;
