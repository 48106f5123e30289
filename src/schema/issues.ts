import type { TSchema } from '@sinclair/typebox';
import { type ValueError, ValueErrorType } from '@sinclair/typebox/errors';
import { closest, distance } from 'fastest-levenshtein';
import type { Issue } from '../core/refusal.js';
import { asObject, isObject } from './json.js';
import { pathTo } from './paths.js';
import { Name } from './scalars.js';

const MAX_ISSUES = 100;
const MAX_LISTED_KEYS = 20;
const LONGEST_QUOTED_VALUE = 20;

const WORDS_FOR_TYPE: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  null: 'null',
};

/** TypeBox's errors in plain words, one for each place. */
export function issuesOf(errors: Iterable<ValueError>, root: unknown, rootPath: string): Issue[] {
  const issues = new Map<string, Issue>();
  for (const error of withinUnions(errors)) {
    if (issues.has(error.path)) continue;
    const keys = error.path.split('/').slice(1).map(unescapeKey);
    const message =
      error.type === ValueErrorType.ObjectAdditionalProperties
        ? unknownKey(keys.at(-1) ?? '', error.schema)
        : `${faultOf(error)}. Write ${expectationOf(error.schema)}.`;
    const path = dottedPath(keys, root, rootPath);
    issues.set(error.path, { path, message: path === '' ? `The input ${message}` : message });
    if (issues.size === MAX_ISSUES) break;
  }
  return [...issues.values()];
}

/** Where only one choice of a union is an object or a list like the value, its errors are the useful ones. */
function* withinUnions(errors: Iterable<ValueError>): Iterable<ValueError> {
  for (const error of errors) {
    const type = typeOf(error.value);
    const choices: TSchema[] = type === 'object' || type === 'array' ? (error.schema.anyOf ?? []) : [];
    const [only, ...others] = error.errors.filter((_, index) => choices[index]?.type === type);
    if (only && others.length === 0) yield* withinUnions(only);
    else yield error;
  }
}

function unescapeKey(key: string): string {
  return key.replaceAll('~1', '/').replaceAll('~0', '~');
}

function dottedPath(keys: string[], root: unknown, rootPath: string): string {
  let path = rootPath;
  let value = root;
  for (const key of keys) {
    path = pathTo(path, Array.isArray(value) ? Number(key) : key);
    value = Array.isArray(value) ? value[Number(key)] : asObject(value)[key];
  }
  return path;
}

function unknownKey(key: string, schema: TSchema): string {
  if (schema.patternProperties) return `is not a valid name. Write ${Name.expected}.`;
  const known = Object.keys(schema.properties);
  if (known.length === 0) return 'is not a known key. Remove it.';
  const typed = key.slice(0, 64);
  const nearest =
    known.find((valid) => typed.toLowerCase().startsWith(`${valid.toLowerCase()}:`)) ?? closest(typed, known);
  if (distance(typed, nearest) <= nearest.length / 2) return `is not a known key. Did you mean "${nearest}"?`;
  const choices = known.length > MAX_LISTED_KEYS ? '' : ` The keys are ${known.join(', ')}.`;
  return `is not a known key. The nearest is "${nearest}".${choices}`;
}

function faultOf({ type, schema, value }: ValueError): string {
  if (value === undefined) return 'is missing';
  if (value === null || value === '' || (Array.isArray(value) && value.length === 0)) return 'is empty';
  if (type === ValueErrorType.StringMaxLength) return `is longer than ${schema.maxLength} characters`;
  if (type === ValueErrorType.StringMinLength) return `is shorter than ${schema.minLength} characters`;
  if (type === ValueErrorType.ArrayMaxItems) return `has more than ${schema.maxItems} items`;
  if (type === ValueErrorType.ArrayMinItems) return `has fewer than ${schema.minItems} items`;
  if (type === ValueErrorType.ArrayUniqueItems) return 'has a repeated item';
  if (type === ValueErrorType.ObjectMaxProperties) return `has more than ${schema.maxProperties} keys`;
  if (isQuotable(schema, value)) return `is ${typeof value === 'string' ? JSON.stringify(value) : value}`;
  if (typeOf(value) === schema.type) return 'is not valid';
  return `is ${typeof value === 'boolean' ? value : (WORDS_FOR_TYPE[typeOf(value)] ?? 'not JSON')}`;
}

/** Free text may be a secret or a phone number, so only what stands in place of a figure or a keyword is repeated. */
function isQuotable(schema: TSchema, value: unknown): boolean {
  const harmless = schema.type === 'number' || schema.type === 'integer' || schema.enum || schema.examples;
  const short = typeof value === 'number' || (typeof value === 'string' && value.length <= LONGEST_QUOTED_VALUE);
  return Boolean(harmless) && short;
}

function typeOf(value: unknown): string {
  if (typeof value !== 'object') return typeof value;
  return isObject(value) ? 'object' : value === null ? 'null' : 'array';
}

function expectationOf(schema: TSchema): string {
  const range = rangeOf(schema);
  if (schema.expected) return range ? `${schema.expected} (${range})` : schema.expected;
  if (schema.anyOf) return schema.anyOf.map(expectationOf).join(' or ');
  if (schema.enum) return `one of ${schema.enum.join(', ')}`;
  if ('const' in schema) return JSON.stringify(schema.const);
  return `${WORDS_FOR_TYPE[schema.type] ?? 'a value'} ${range}`.trim();
}

function rangeOf({ minimum, maximum }: TSchema): string {
  if (minimum === undefined) return maximum === undefined ? '' : `up to ${maximum}`;
  return maximum === undefined ? `from ${minimum} up` : `from ${minimum} to ${maximum}`;
}
