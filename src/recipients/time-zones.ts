import { figure, LIMITS, tooLarge } from './limits.js';

/** Abbreviations are refused: Intl takes BST for Bangladesh, and IST has three meanings. */
const UNAMBIGUOUS = /^(?:[\w+-]{1,20}(?:\/[\w+-]{1,30}){1,2}|UTC|GMT)$/i;

/** Returns a function that gives each zone one name. It remembers, since asking Intl is slow. */
export function timeZoneReader(): (text: string) => string | undefined {
  const known = new Map<string, string | undefined>();
  return (text) => {
    const spelling = text.replaceAll(' ', '_');
    if (!UNAMBIGUOUS.test(spelling)) return undefined;
    if (!known.has(spelling)) {
      if (known.size === LIMITS.timeZones) {
        throw tooLarge(`The file has more than ${figure(LIMITS.timeZones)} time zones. Check timeZoneColumn.`);
      }
      known.set(spelling, canonicalNameOf(spelling));
    }
    return known.get(spelling);
  };
}

function canonicalNameOf(timeZone: string): string | undefined {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}
