import type { TSchema } from '@sinclair/typebox';
import { isObject } from '../schema/json.js';
import { pathTo, schemaAt } from '../schema/paths.js';

type Fill = (text: string, path: string) => string;

/** Fills in variables, and gives each piece of text the type that the schema wants in its place. */
export function typed(value: unknown, schema: TSchema | undefined, path: string, fill: Fill): unknown {
  if (schema === undefined) return value;
  if (typeof value === 'string') return scalarOf(fill(value, path), schema);
  if (schema.type === 'array') {
    if (!Array.isArray(value)) return value ?? undefined;
    return value.map((item, index) => typed(item, schemaAt(schema, index), pathTo(path, index), fill));
  }
  if (schema.type !== 'object') return value;
  // A heading with nothing under it.
  if (value === null) return {};
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([written, part]) => {
      const key = fill(written, path);
      return [key, typed(part, schemaAt(schema, key), pathTo(path, key), fill)];
    }),
  );
}

function scalarOf(text: string, schema: TSchema): unknown {
  const types = (schema.anyOf ?? [schema]).map(({ type }: TSchema) => type);
  if (types.includes('boolean') && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  // 10.000 is ten to some people and ten thousand to others, so it is left as text, to be refused.
  if (types.includes('integer') && /^-?\d+(_\d{3})*(\.0|e\+?\d+)?$/.test(text)) return Number(text.replaceAll('_', ''));
  if (types.includes('number') && /^-?\d{0,9}\.?\d{1,9}$/.test(text)) return Number(text);
  return text;
}
