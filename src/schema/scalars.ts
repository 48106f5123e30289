import { Kind, type SchemaOptions, type TUnsafe, Type, TypeRegistry } from '@sinclair/typebox';
import { invalid } from '../core/refusal.js';
import { DURATION, EXPECTED_DURATION } from './duration.js';

const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[Tt]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:[Zz]|[+-]\d\d:?\d\d)$/;

export const Duration = Type.String({
  pattern: DURATION.source,
  examples: ['30s'],
  expected: EXPECTED_DURATION,
});

export const Timestamp = Type.String({
  pattern: TIMESTAMP.source,
  examples: ['2030-01-31T09:00:00Z'],
  expected: 'an ISO 8601 time with an offset, such as 2030-01-31T09:00:00Z',
});

/** Of a tenant, account, number or app. Safe in a URL, a metric's label and an object's key. */
export const Name = Type.String({
  pattern: '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$',
  expected: 'a name of up to 64 letters, digits, dots, hyphens and underscores that starts with a letter or digit',
});

// TypeBox's own union of literals is written as `anyOf`, which OpenAPI tools do not turn into an enum.
const ONE_OF = 'fairlane.OneOf';
TypeRegistry.Set<{ enum: unknown[] }>(ONE_OF, (schema, value) => schema.enum.includes(value));

export function oneOf<const Values extends readonly string[]>(
  values: Values,
  options?: SchemaOptions,
): TUnsafe<Values[number]> {
  return Type.Unsafe<Values[number]>({ ...options, [Kind]: ONE_OF, type: 'string', enum: [...values] });
}

/** In milliseconds since 1970. */
export function parseTimestamp(text: string, path: string): number {
  const day = TIMESTAMP.exec(text)?.[1];
  if (day === undefined) throw invalid([{ path, message: `is not valid. Write ${Timestamp.expected}.` }]);
  const ms = Date.parse(text);
  // Date.parse would roll 31 February over into March.
  if (Number.isNaN(ms) || !new Date(day).toISOString().startsWith(day)) {
    throw invalid([{ path, message: `is ${text}, which is not on the calendar. Check the day and the time.` }]);
  }
  return ms;
}
