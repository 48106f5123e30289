import { inRange, mainPlanOf, PLANS_OF_CALLING_CODE, type Plan } from './plans.js';
import { todaysFormOf } from './renumbered.js';

/** How well digits fit a numbering plan. Ranges are opened all the time, so an unlisted number may be real. */
export const FIT = { length: 1, shape: 2, listed: 3, mobile: 4 } as const;

/** One way to understand some digits. */
export interface NumberReading {
  /** E.164, without the `+`. */
  digits: string;
  plan: Plan;
  fit: number;
}

export const MAX_E164_DIGITS = 15;

/** Ids from before a renumbering, also those whose form of today cannot be worked out. */
const FORMER_ID = /^(?:(?:22[459]|237)\d{8}|(?:23[01]|245)\d{7})$/;

export function asInternational(digits: string): NumberReading | undefined {
  const plan = mainPlanOf(digits);
  if (!plan) return undefined;
  const today = todaysFormOf(digits);
  const reading = asNational(today.slice(plan.callingCode.length), plan);
  if (!reading) return FORMER_ID.test(digits) ? { digits, plan, fit: FIT.length } : undefined;
  // A message goes to the spelling that was given.
  return today === digits ? reading : { ...reading, digits };
}

export function asNational(digits: string, dialledIn: Plan): NumberReading | undefined {
  const national = withoutTrunkPrefix(digits, dialledIn);
  const plan = ownerOf(national, dialledIn);
  const fit = fitOf(national, plan) ?? (dialledIn.mobile.lengths.includes(national.length) ? FIT.length : undefined);
  const whole = plan.callingCode + national;
  return fit === undefined || whole.length > MAX_E164_DIGITS ? undefined : { digits: whole, plan, fit };
}

function withoutTrunkPrefix(digits: string, plan: Plan): string {
  const { trunkPrefix, trunkRewrite, shape } = plan;
  const match = trunkPrefix?.exec(digits);
  if (!trunkPrefix || !match) return digits;
  const rewrites = trunkRewrite !== undefined && match.length > 1 && match.at(-1);
  const rest = digits.replace(trunkPrefix, rewrites ? trunkRewrite : '');
  // What looks like the prefix may be the start of the number, as in Russia's 800 numbers.
  if (shape.test(digits) && !shape.test(rest)) return digits;
  const { lengths } = ownerOf(rest, plan);
  return lengths.includes(rest.length) || rest.length > Math.max(...lengths) ? rest : digits;
}

/** Which of the countries that share a calling code has this number. */
function ownerOf(national: string, fallback: Plan): Plan {
  const plans = PLANS_OF_CALLING_CODE.get(fallback.callingCode) ?? [];
  if (plans.length <= 1) return fallback;
  return plans.find((plan) => plan.leadingDigits?.test(national) ?? isListed(national, plan)) ?? fallback;
}

function fitOf(national: string, plan: Plan): number | undefined {
  if (isListed(national, plan)) return inRange(national, plan.mobile) ? FIT.mobile : FIT.listed;
  // An unlisted number that is not as long as a mobile has more likely lost or gained a digit.
  if (!plan.mobile.lengths.includes(national.length)) return undefined;
  return plan.shape.test(national) ? FIT.shape : FIT.length;
}

function isListed(national: string, plan: Plan): boolean {
  return plan.shape.test(national) && plan.ranges.some((range) => inRange(national, range));
}
