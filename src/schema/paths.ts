import type { TSchema } from '@sinclair/typebox';

const LONGEST_SHOWN_KEY = 64;

/** `messages` and 3 make `messages[3]`; that and `to` make `messages[3].to`. */
export function pathTo(parent: string, key: string | number): string {
  if (typeof key === 'number') return `${parent}[${key}]`;
  return parent === '' ? shownKey(key) : `${parent}.${shownKey(key)}`;
}

/** A slip such as `token:SECRET` or `token=SECRET` makes a key out of a secret, so an odd key is cut short. */
function shownKey(key: string): string {
  if (key.length > LONGEST_SHOWN_KEY) return `${shownKey(key.slice(0, 8)).replace('…', '')}…`;
  return key.replace(/[^\p{L}\p{N}_.-].*/su, '…') || '""';
}

/** The schema of one property, named entry or list item, if `schema` has a place for it. */
export function schemaAt(schema: TSchema, key: string | number): TSchema | undefined {
  if (typeof key === 'number') return schema.items;
  if (schema.patternProperties) return Object.values<TSchema>(schema.patternProperties)[0];
  return schema.properties && Object.hasOwn(schema.properties, key) ? schema.properties[key] : undefined;
}
