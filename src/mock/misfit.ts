import type { Static, TSchema } from '@sinclair/typebox';
import { Value, type ValueError, ValueErrorType } from '@sinclair/typebox/value';

/** Says which field breaks a schema, and what it should hold. Never quotes the value, which may be a secret. */
export function describeMisfit(error: ValueError, root: string): string {
  const field = `${root}${error.path.replaceAll('/', '.')}`;
  if (error.type === ValueErrorType.ObjectRequiredProperty) return `${field} is required.`;
  if (error.type === ValueErrorType.ObjectAdditionalProperties && error.schema.properties) {
    return `${field} is unknown. Use one of ${Object.keys(error.schema.properties).join(', ')}.`;
  }
  return error.schema.description ? `${field} must be ${error.schema.description}.` : `${field}: ${error.message}.`;
}

export function assertFits<Schema extends TSchema>(
  schema: Schema,
  value: unknown,
  root: string,
): asserts value is Static<Schema> {
  const error = Value.Errors(schema, value).First();
  if (error) throw new TypeError(describeMisfit(error, root));
}
