import { invalid } from '../core/refusal.js';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A missing part reads as an empty one, so that a path can be followed through data of any shape. */
export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The body of a request. Undefined for an empty one. */
export function jsonIn(bytes: Uint8Array): unknown {
  try {
    return bytes.length === 0 ? undefined : JSON.parse(utf8.decode(bytes));
  } catch (error) {
    throw invalid([{ path: 'body', message: `is not JSON in UTF-8: ${(error as Error).message}.` }]);
  }
}

export function nestsPast(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (levels === 0) return true;
  // `in` is slow on a list, whose keys it makes into text.
  if (Array.isArray(value)) return value.some((item) => nestsPast(item, levels - 1));
  for (const key in value) if (nestsPast((value as JsonObject)[key], levels - 1)) return true;
  return false;
}

/** For a `JSON.stringify` replacer whose text must not depend on the order of keys. */
export function withSortedKeys(value: unknown): unknown {
  return isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}
