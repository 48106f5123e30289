import metadata from 'libphonenumber-js/min/metadata';

export interface Recipient {
  /** As it is sent: `+` and digits, or a business-scoped user id. */
  to: string;
  /** As webhooks name the person: bare digits, or the user id. */
  contact: string;
}

const USER_ID = /^[A-Z]{2}\.(?:ENT\.)?[A-Za-z0-9]{1,128}$/;
const NUMBER = /^\+?\d+$/;
// "(0)" is the national prefix in +44 (0)20…; the direction marks come along when a number is copied from a chat.
const DECORATION = /\(0\)|[\s()\u2010-\u2015\u200E\u200F\u202A-\u202E\u2066-\u2069-]/g;
const LONGEST_TEXT = 160;
const MOST_DIGITS = 15;
const EXAMPLE = 'Write an international number, such as +447700900123';

/** An account keeps the `wa_id` that it registered with, also after its country has renumbered. */
const FORMER_LENGTHS: Record<string, number[]> = {
  52: [11], // Mexico: 521…
  224: [8], // Guinea
  225: [8], // Côte d'Ivoire
  229: [8], // Benin
  230: [7], // Mauritius
  237: [8], // Cameroon
  241: [7, 8], // Gabon
};

const LENGTHS_OF_CALLING_CODE = nationalLengths();

/** Refuses only what cannot be a recipient. A string is the problem, worded to follow a field's name. */
export function readRecipient(text: string): Recipient | string {
  if (text.length > LONGEST_TEXT) return `is too long. ${EXAMPLE}.`;
  if (NUMBER.test(text)) return readNumber(text);
  const trimmed = text.trim();
  if (isUserId(trimmed)) return { to: trimmed, contact: trimmed };
  if (trimmed === '') return `is empty. ${EXAMPLE}.`;
  const bare = trimmed.replace(DECORATION, (mark, offset: number) => (mark === '(0)' && offset === 0 ? '0' : ''));
  if (NUMBER.test(bare)) return readNumber(bare);
  return `is not a phone number. ${EXAMPLE}, or a business-scoped user id, such as GB.5550001112223334.`;
}

export function isUserId(text: string): boolean {
  return USER_ID.test(text);
}

/** A name of a person that the provider gave us, as a `contact`. Its word is taken for the length. */
export function aliasOf(value: unknown): string | undefined {
  if (typeof value !== 'string' || value.length > LONGEST_TEXT) return undefined;
  if (NUMBER.test(value)) return withoutPlus(value);
  return isUserId(value) ? value : undefined;
}

function withoutPlus(number: string): string {
  return number.startsWith('+') ? number.slice(1) : number;
}

function readNumber(number: string): Recipient | string {
  const digits = withoutPlus(number);
  if (digits.startsWith('0')) return `starts with 0 instead of a country code. ${EXAMPLE}.`;
  if (digits.length > MOST_DIGITS) return `is too long: a phone number has at most ${MOST_DIGITS} digits.`;
  for (let size = 1; size <= 3; size++) {
    const callingCode = digits.slice(0, size);
    const lengths = LENGTHS_OF_CALLING_CODE.get(callingCode);
    if (lengths === undefined) continue;
    const length = digits.length - size;
    if (lengths.includes(length)) return { to: `+${digits}`, contact: digits };
    const fault =
      length < Math.min(...lengths)
        ? 'is too short'
        : length > Math.max(...lengths)
          ? 'is too long'
          : 'has the wrong length';
    return `${fault} for country code +${callingCode}. ${EXAMPLE}.`;
  }
  return `does not start with a known country code. ${EXAMPLE}.`;
}

/** How many digits may follow each calling code. Looking that up is far cheaper than parsing the number. */
function nationalLengths(): Map<string, number[]> {
  const POSSIBLE_LENGTHS = 3;
  const table = new Map<string, number[]>();
  for (const [callingCode, countries] of Object.entries(metadata.country_calling_codes)) {
    const lengths = countries.flatMap((country) => metadata.countries[country]?.[POSSIBLE_LENGTHS] ?? []);
    table.set(callingCode, [...new Set([...lengths, ...(FORMER_LENGTHS[callingCode] ?? [])])]);
  }
  for (const [callingCode, plan] of Object.entries(metadata.nonGeographic))
    table.set(callingCode, plan[POSSIBLE_LENGTHS]);
  return table;
}
