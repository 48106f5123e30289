import { inRange, PLANS_OF_CALLING_CODE, type Plan } from './plans.js';

/** How well digits fit a numbering plan. Ranges are opened all the time, so an unlisted number may be real. */
export const FIT = { length: 1, shape: 2, listed: 3, mobile: 4 } as const;

/** One way to understand some digits. */
export interface Reading {
  /** E.164, without the `+`. */
  digits: string;
  plan: Plan;
  fit: number;
}

const MAX_E164_DIGITS = 15;

/** Mexico dropped the 1 before mobile numbers in 2019, but WhatsApp's own ids still have it. */
export function todaysFormOf(contact: string): string {
  return contact.length === 13 && contact.startsWith('521') ? `52${contact.slice(3)}` : contact;
}

export function asInternational(digits: string): Reading | undefined {
  const today = todaysFormOf(digits);
  if (today !== digits) {
    // The old form is kept, since opt-outs and replies come under it.
    const reading = asInternational(today);
    return reading && { ...reading, digits };
  }
  for (let length = 1; length <= 3; length++) {
    const plan = PLANS_OF_CALLING_CODE.get(digits.slice(0, length))?.[0];
    if (plan) return asNational(digits.slice(length), plan);
  }
  return undefined;
}

export function asNational(digits: string, dialledIn: Plan): Reading | undefined {
  const national = withoutTrunkPrefix(digits, dialledIn);
  const plan = ownerOf(national, dialledIn);
  const fit = fitOf(national, plan);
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
  if (plans.length === 1) return fallback;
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
