import { Kind, type SchemaOptions, type TUnsafe, Type, TypeRegistry } from '@sinclair/typebox';
import { invalid } from '../core/refusal.js';

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const LONGEST_DURATION_DAYS = 36_500;
const DURATION = /^(\d{1,12}(?:\.\d{1,6})?)(ms|s|m|h|d)$/;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[Tt]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:[Zz]|[+-]\d\d:?\d\d)$/;

export const Duration = Type.String({
  pattern: DURATION.source,
  examples: ['30s'],
  expected: 'a duration in ms, s, m, h or d, such as 30s',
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

/** In whole milliseconds. */
export function parseDuration(text: string, path = 'The duration'): number {
  const [, amount, unit = ''] = DURATION.exec(text) ?? [];
  const ms = Math.round(Number(amount) * (MS_PER_UNIT[unit] ?? Number.NaN));
  if (ms <= LONGEST_DURATION_DAYS * 86_400_000) return ms;
  const message = Number.isNaN(ms)
    ? `is not valid. Write ${Duration.expected}.`
    : `is too long. Write at most ${LONGEST_DURATION_DAYS}d.`;
  throw invalid([{ path, message }]);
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
