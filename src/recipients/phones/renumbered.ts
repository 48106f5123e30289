/** A WhatsApp account keeps the id that it registered with, so in these countries one mobile has two spellings. */
interface Renumbering {
  /** How today's spelling starts, and how the other one does. The digits that follow are the same. */
  starts: [today: string, former: string];
  rest: RegExp;
}

const pair = (today: string, former: string, rest: RegExp): Renumbering => ({ starts: [today, former], rest });

const VIETNAM = '70:120 79:121 77:122 83:123 84:124 85:125 76:126 81:127 78:128 82:129 56:186 58:188 59:199';

const RENUMBERINGS: Renumbering[] = [
  pair('52', '521', /^[2-9]\d{9}$/), // Mexico
  pair('549', '54', /^[1-3]\d{9}$/), // Argentina
  pair('5939', '593', /^[89]\d{7}$/), // Ecuador
  // Brazil put a 9 after each area code.
  ...Array.from({ length: 89 }, (_, index) => pair(`55${11 + index}9`, `55${11 + index}`, /^[6-9]\d{7}$/)),
  // Côte d'Ivoire put the operator in front, which the second digit used to tell.
  pair('22501', '225', /^[04-9][0-3]\d{6}$/),
  pair('22505', '225', /^[04-9][4-6]\d{6}$/),
  pair('22507', '225', /^[04-9][7-9]\d{6}$/),
  pair('22901', '229', /^[4-69]\d{7}$/), // Benin
  pair('2305', '230', /^(?:[79]\d|25|49)\d{5}$/), // Mauritius
  pair('2376', '237', /^[5-9]\d{7}$/), // Cameroon
  pair('2416', '2410', /^[256]\d{6}$/), // Gabon
  pair('2417', '2410', /^[47]\d{6}$/),
  pair('843', '8416', /^[2-9]\d{7}$/), // Vietnam
  ...VIETNAM.split(' ').map((each) => pair(`84${each.slice(0, 2)}`, `84${each.slice(3)}`, /^\d{7}$/)),
];

/** By the first four digits, so that most numbers are done after one look-up. */
const BY_START: (Renumbering[] | undefined)[] = new Array(10_000).fill(undefined);
for (const renumbering of RENUMBERINGS) {
  const starts = renumbering.starts.map((start) => start.slice(0, 4));
  const firsts = starts.map((start) => Number(start.padEnd(4, '0')));
  const lasts = starts.map((start) => Number(start.padEnd(4, '9')));
  for (let key = Math.min(...firsts); key <= Math.max(...lasts); key++) {
    BY_START[key] = [...(BY_START[key] ?? []), renumbering];
  }
}

/** Both spellings, today's first, if the contact has two. */
function pairOf(contact: string): [today: string, former: string] | undefined {
  let key = 0;
  for (let index = 0; index < 4; index++) key = key * 10 + contact.charCodeAt(index) - 48;
  const renumberings = BY_START[key];
  if (!renumberings) return undefined;
  for (const { starts, rest } of renumberings) {
    for (const start of starts) {
      const digits = contact.startsWith(start) ? contact.slice(start.length) : '';
      if (digits && rest.test(digits)) return [starts[0] + digits, starts[1] + digits];
    }
  }
  return undefined;
}

/** The known spellings of one mobile, in the same order whichever is given. Any other contact has only itself. */
export function spellingsOf(contact: string): string[] {
  return pairOf(contact) ?? [contact];
}

/** One key for all the known spellings of a mobile. */
export function todaysFormOf(contact: string): string {
  return pairOf(contact)?.[0] ?? contact;
}
