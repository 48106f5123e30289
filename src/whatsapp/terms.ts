import { QUALITIES, type Quality, type TemplateName } from '../core/provider-facts.js';
import { CATEGORIES, type Category } from '../core/words.js';
import { asText } from '../schema/json.js';
import { normalLanguage } from './language.js';

// Meta's names for categories, qualities and limits. A name that we do not know reads as null.

export function categoryOf(value: unknown): Category | null {
  return CATEGORIES.find((category) => category === asText(value)?.toLowerCase()) ?? null;
}

export function qualityOf(value: unknown): Quality | null {
  return QUALITIES.find((quality) => quality === asText(value)?.toLowerCase()) ?? null;
}

export function statusOf(value: unknown): string {
  return isTerm(value) ? value.toLowerCase() : 'unknown';
}

export function templateNameOf(name: unknown, language: unknown): TemplateName | undefined {
  const isName = typeof name === 'string' && /^[\w.-]{1,512}$/.test(name);
  return isName && isTerm(language) ? { name, language: normalLanguage(language) } : undefined;
}

export function isTerm(value: unknown): value is string {
  return typeof value === 'string' && /^[\w-]{1,64}$/.test(value);
}

/** People a day, from a tier such as `TIER_2K` or from a plain number. */
export function messagingLimitOf(value: unknown): number | null {
  const [, amount, thousands] = /^(?:TIER_)?([1-9]\d{0,8})(K?)$/.exec(String(asText(value) ?? asCount(value))) ?? [];
  return amount === undefined ? null : Number(amount) * (thousands ? 1000 : 1);
}

/** Meta writes an id as text in some places and as a number in others. */
export function idOf(value: unknown): string | undefined {
  return asCount(value)?.toString() ?? asText(value);
}

function asCount(value: unknown): number | undefined {
  return Number.isSafeInteger(value) ? (value as number) : undefined;
}

/** Of a number as it is displayed, such as `+44 7700 900001`. */
export function digitsOf(value: unknown): string | undefined {
  return asText(asText(value)?.replace(/\D/g, ''));
}
