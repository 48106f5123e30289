// libphonenumber-js compiles its patterns anew on every call, which is too slow for a million rows.
// This applies the same metadata with each pattern compiled once; a test holds it to the library's answers.
import { type CountryCode, getCountries, Metadata } from 'libphonenumber-js/max';
import metadata from 'libphonenumber-js/max/metadata';

/** One country's numbering plan. */
export interface Plan {
  /** The ISO code, or `001` for a calling code that belongs to no country. */
  country: string;
  callingCode: string;
  /** What is dialled before a foreign number. */
  exitPrefix: RegExp;
  trunkPrefix: RegExp | undefined;
  trunkRewrite: string | undefined;
  hasTrunkZero: boolean;
  /** Tells apart the countries that share a calling code. */
  leadingDigits: RegExp | undefined;
  shape: RegExp;
  lengths: number[];
  mobile: Range;
  ranges: Range[];
}

interface Range {
  pattern: RegExp;
  lengths: number[];
}

/** The library's accessors, of which its own typings list only a few. An absent value is 0. */
interface LibraryPlan {
  callingCode(): string;
  IDDPrefix(): string;
  nationalPrefix(): string | 0;
  nationalPrefixForParsing(): string | 0;
  nationalPrefixTransformRule(): string | 0;
  leadingDigits(): string | 0;
  nationalNumberPattern(): string;
  possibleLengths(): number[];
  type(name: string): { pattern(): string; possibleLengths(): number[] } | undefined;
}

const RANGE_TYPES =
  'MOBILE FIXED_LINE PREMIUM_RATE TOLL_FREE SHARED_COST VOIP PERSONAL_NUMBER PAGER UAN VOICEMAIL'.split(' ');

export const PLAN_OF_COUNTRY: ReadonlyMap<string, Plan> = new Map(getCountries().map((code) => [code, compile(code)]));

/** The main country comes first. */
export const PLANS_OF_CALLING_CODE: ReadonlyMap<string, Plan[]> = new Map(
  Object.entries(metadata.country_calling_codes).map(([callingCode, countries]) => [
    callingCode,
    countries.flatMap((country) => PLAN_OF_COUNTRY.get(country) ?? []),
  ]),
);

/** By calling code as a number, which is quicker to find than text. */
const MAIN_PLANS: (Plan | undefined)[] = new Array(1000).fill(undefined);
for (const [callingCode, [plan]] of PLANS_OF_CALLING_CODE) MAIN_PLANS[Number(callingCode)] = plan;
for (const callingCode of Object.keys(metadata.nonGeographic))
  MAIN_PLANS[Number(callingCode)] = compile(callingCode, '001');

/** The plan of the calling code with which an international number starts. */
export function mainPlanOf(digits: string): Plan | undefined {
  let callingCode = 0;
  for (let index = 0; index < 3; index++) {
    const digit = digits.charCodeAt(index) - 48;
    callingCode = callingCode * 10 + digit;
    if (callingCode === 0 || !(digit >= 0 && digit <= 9)) return undefined;
    if (MAIN_PLANS[callingCode]) return MAIN_PLANS[callingCode];
  }
  return undefined;
}

export function inRange(digits: string, { pattern, lengths }: Range): boolean {
  return lengths.includes(digits.length) && pattern.test(digits);
}

function compile(code: string, country = code): Plan {
  const library = new Metadata();
  library.selectNumberingPlan(code as CountryCode);
  const plan = library.numberingPlan as unknown as LibraryPlan;
  const rangeOf = (name: string): Range[] => {
    const type = plan.type(name);
    return type?.pattern() ? [{ pattern: whole(type.pattern()), lengths: type.possibleLengths() }] : [];
  };
  const shape = whole(plan.nationalNumberPattern());
  const lengths = plan.possibleLengths();
  const trunkPrefix = plan.nationalPrefixForParsing();
  const leadingDigits = plan.leadingDigits();
  const ranges = RANGE_TYPES.flatMap(rangeOf);
  return {
    country,
    callingCode: plan.callingCode(),
    exitPrefix: start(plan.IDDPrefix()),
    trunkPrefix: trunkPrefix ? start(trunkPrefix) : undefined,
    trunkRewrite: plan.nationalPrefixTransformRule() || undefined,
    hasTrunkZero: plan.nationalPrefix() === '0',
    leadingDigits: leadingDigits ? start(leadingDigits) : undefined,
    shape,
    lengths,
    // Where mobiles and fixed lines look alike, as in the US, only the fixed lines are listed.
    mobile: ranges[0] ?? { pattern: shape, lengths },
    ranges,
  };
}

function start(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern})`);
}

function whole(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern})$`);
}
