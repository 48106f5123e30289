// Phone numbers that come by API. They are read as a file's cell is, except that they are always international.
import { invalid } from '../../core/refusal.js';
import { isUserId } from '../../whatsapp/recipient.js';
import type { Fault } from '../table.js';
import { addressOf } from './address.js';
import { mainPlanOf, PLAN_OF_COUNTRY } from './plans.js';
import { asInternational, MAX_E164_DIGITS } from './readings.js';
import { dialledIn } from './spelling.js';

const E164 = /^\+?[1-9]\d{6,14}$/;
const EXAMPLE = 'Write an international number, such as +447700900123.';

/** A person as webhooks name them: bare digits, or a business-scoped user id. A fault follows a field's name. */
export function readContact(text: string): string | Fault {
  const digits = E164.test(text) && text.slice(text.startsWith('+') ? 1 : 0);
  if (digits && isOrdinary(digits)) return digits;
  const trimmed = text.trim();
  if (trimmed === '') return { fault: `is empty. ${EXAMPLE}` };
  if (isUserId(trimmed)) return trimmed;
  const dialled = dialledIn(trimmed);
  if ('fault' in dialled) return dialled;
  const address = addressOf(trimmed, 'international');
  return 'fault' in address ? { fault: `${flawOf(dialled.digits.replace(/^00/, ''))}. ${EXAMPLE}` } : address.contact;
}

export function contactOf(text: string, path: string): string {
  const contact = readContact(text);
  if (typeof contact === 'string') return contact;
  throw invalid([{ path, message: contact.fault }]);
}

/**
 * For finding what is stored. With a `country`, a number may be national. With a `+`, it need fit no numbering plan:
 * the provider, the Graph route and earlier releases have all stored some that do not.
 */
export function storedContactOf(text: string, path: string, country?: string): string {
  const plan = country === undefined ? undefined : PLAN_OF_COUNTRY.get(country.toUpperCase());
  const national = plan && addressOf(text.trim(), { plan, statedBy: 'file' });
  if (national && !('fault' in national)) return national.contact;
  return text.includes('+') ? anyContactOf(text, path) : contactOf(text, path);
}

/** For a number that is the provider's to judge, or to give. It is refused only if it cannot be one at all. */
export function anyContactOf(text: string, path: string): string {
  const contact = readContact(text);
  if (typeof contact === 'string') return contact;
  const dialled = dialledIn(text.trim());
  if ('digits' in dialled && E164.test(dialled.digits)) return dialled.digits;
  throw invalid([{ path, message: contact.fault }]);
}

/** The ISO code. It takes a few microseconds where countries share a calling code. */
export function countryOf(contact: string): string | undefined {
  return isUserId(contact) ? contact.slice(0, 2) : asInternational(contact)?.plan.country;
}

/** 0.1.0 kept the 0 of `+62 0812…` wherever that left a possible length. What it stored is also found in that form. */
export function withTrunkZero(contact: string): string | undefined {
  const plan = mainPlanOf(contact);
  if (!plan?.hasTrunkZero || !plan.lengths.includes(contact.length - plan.callingCode.length + 1)) return undefined;
  return `${plan.callingCode}0${contact.slice(plan.callingCode.length)}`;
}

/** Nearly every number is as long as a mobile and has no trunk prefix, which is all that the full reading would ask. */
function isOrdinary(digits: string): boolean {
  const plan = mainPlanOf(digits);
  if (!plan) return false;
  const national = digits.slice(plan.callingCode.length);
  return plan.mobile.lengths.includes(national.length) && !plan.trunkPrefix?.test(national);
}

function flawOf(digits: string): string {
  if (digits.startsWith('0')) return 'starts with 0 instead of a country code';
  if (digits.length > MAX_E164_DIGITS) return `is too long: a phone number has at most ${MAX_E164_DIGITS} digits`;
  const plan = mainPlanOf(digits);
  if (!plan) return 'does not start with a known country code';
  const length = digits.length - plan.callingCode.length;
  const { lengths } = plan.mobile;
  if (length < Math.min(...lengths)) return `is too short for country code +${plan.callingCode}`;
  return `${length > Math.max(...lengths) ? 'is too long' : 'has the wrong length'} for country code +${plan.callingCode}`;
}
