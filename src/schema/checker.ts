import type { Static, TSchema } from '@sinclair/typebox';
import { type TypeCheck, TypeCompiler } from '@sinclair/typebox/compiler';
import { type ErrorCode, invalid } from '../core/refusal.js';
import { issuesOf } from './issues.js';
import { isObject } from './json.js';
import { schemaAt } from './paths.js';

/**
 * Makes a function that returns its argument as the schema's type, or throws a refusal that names each fault.
 * A schema's `expected` option finishes the sentence "Write …", as in `messages a second, such as 80`.
 */
export function checker<S extends TSchema>(schema: S, code?: ErrorCode): (value: unknown, path?: string) => Static<S> {
  let compiled: TypeCheck<S> | undefined;
  return (value, path = '') => {
    compiled ??= TypeCompiler.Compile(schema);
    if (compiled.Check(value)) return value;
    const present = withoutUndefined(schema, value);
    if (compiled.Check(present)) return present;
    throw invalid(issuesOf(compiled.Errors(present), present, path), code);
  };
}

/** Goes only as deep as the schema, so a cyclic value ends. */
function withoutUndefined(schema: TSchema | undefined, value: unknown): unknown {
  if (schema?.type === 'array' && Array.isArray(value)) {
    return value.map((item, index) => withoutUndefined(schemaAt(schema, index), item));
  }
  if (schema?.type !== 'object' || !isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, part]) => part !== undefined)
      .map(([key, part]) => [key, withoutUndefined(schemaAt(schema, key), part)]),
  );
}
