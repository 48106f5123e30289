import { iso31661 } from 'iso-3166';
import { keyOf } from '../names.js';
import { PLAN_OF_COUNTRY, PLANS_OF_CALLING_CODE, type Plan } from './plans.js';

const LANGUAGES = 'en es pt fr de it nl pl tr ru ar hi id zh ja'.split(' ');

const EVERYDAY_NAMES = {
  GB: ['UK', 'Great Britain', 'England', 'Scotland', 'Wales', 'Northern Ireland'],
  AE: ['UAE'],
  SA: ['KSA'],
  US: ['EUA', 'EEUU'],
  NL: ['Holland', 'The Netherlands'],
  TR: ['Turkey'],
  CZ: ['Czech Republic'],
  CI: ['Ivory Coast'],
};

/** Built on first use: most files have no country names. */
let planOfName: Map<string, Plan | undefined> | undefined;

/** Reads an ISO code (`BR`, `BRA`), a name (`Brazil`, `Brasil`) or a dialling code (`+55`). */
export function planOfCountry(text: string): Plan | undefined {
  const byCode = PLAN_OF_COUNTRY.get(text.toUpperCase());
  if (byCode) return byCode;
  const callingCode = callingCodeIn(text);
  if (callingCode) return PLANS_OF_CALLING_CODE.get(callingCode)?.[0];
  planOfName ??= indexNames();
  return planOfName.get(nameKeyOf(text));
}

/** From `+44`, `0044`, `44`, or the `United Kingdom (+44)` of a form's list. */
export function callingCodeIn(text: string): string | undefined {
  const match = /^'?(?:\+|00)? ?(\d{1,3})(?:\.0)?$|^[^\d+]{0,60}\+(\d{1,3})\D{0,60}$/.exec(text);
  return match?.[1] ?? match?.[2];
}

function indexNames(): Map<string, Plan | undefined> {
  const index = new Map<string, Plan | undefined>();
  function add(country: string, name: string): void {
    const plan = PLAN_OF_COUNTRY.get(country);
    const key = nameKeyOf(name);
    // A name that two countries answer to, such as Congo, settles nothing.
    if (plan) index.set(key, index.has(key) && index.get(key) !== plan ? undefined : plan);
  }
  for (const { alpha2, alpha3, name } of iso31661) for (const each of [alpha2, alpha3, name]) add(alpha2, each);
  for (const [country, names] of Object.entries(EVERYDAY_NAMES)) for (const name of names) add(country, name);
  for (const language of LANGUAGES) {
    for (const style of ['long', 'short'] as const) {
      const names = new Intl.DisplayNames(language, { type: 'region', style });
      for (const country of PLAN_OF_COUNTRY.keys()) add(country, names.of(country) ?? country);
    }
  }
  return index;
}

function nameKeyOf(name: string): string {
  return keyOf(name.replace('&', 'and'));
}
