import { isUserId } from '../../whatsapp/recipient.js';
import type { Fault } from '../table.js';
import type { Plan } from './plans.js';
import { asInternational, asNational, FIT, type NumberReading } from './readings.js';
import { dialledIn } from './spelling.js';

export interface Address {
  to: string;
  contact: string;
  country: string;
  /** What had to be assumed for want of a `+`. */
  assumed?: 'national' | 'international';
}

/** The country that is stated for a number: by its own row, as a name or a dialling code, or for the whole file. */
export interface Home {
  plan: Plan;
  statedBy: 'row' | 'code' | 'file';
}

/** What 4.47701E+11 becomes when its column is made text again. Spreadsheets round from 12 digits on. */
const ROUNDED = /^[1-9]\d{5}0{6,}$/;

/** Hardly any country has national numbers this long, so these digits must start with a country code. */
const SURELY_INTERNATIONAL_DIGITS = 12;

/** Whom a cell addresses. A fault continues the cell's text: `"123"` + `is too short…`. */
export function addressOf(cell: string, home: Home | 'international' | undefined): Address | Fault {
  if (isUserId(cell)) return { to: cell, contact: cell, country: cell.slice(0, 2) };
  const isInternational = home === 'international';
  if (!isInternational && ROUNDED.test(cell)) {
    return { fault: 'seems to have lost digits: a spreadsheet rounds them to zeros. If it is right, put + before it.' };
  }
  const dialled = dialledIn(cell);
  if ('fault' in dialled) return dialled;
  const { digits, hasPlus } = dialled;
  const marked =
    hasPlus || isInternational ? asInternational(digits.replace(/^00/, '')) : afterExitPrefix(digits, home?.plan);
  if (marked) return 'fault' in marked ? marked : addressAt(marked);
  if (!hasPlus && !isInternational && !digits.startsWith('00')) return unmarkedAddressOf(digits, home);
  // Some write +65 (0) 9123… also for a country that has no such prefix.
  if (cell.indexOf('(0)') > 0) return addressOf(cell.replace('(0)', ''), home);
  return { fault: 'has an unknown country code, or too few or too many digits for that country. Check it.' };
}

/** `00` is understood everywhere, and a country's own prefix, such as `011`, where that country is stated. */
function afterExitPrefix(digits: string, plan: Plan | undefined): NumberReading | Fault | undefined {
  const usual = digits.startsWith('00') ? asInternational(digits.slice(2)) : undefined;
  const local = plan?.exitPrefix.test(digits) ? asInternational(digits.replace(plan.exitPrefix, '')) : undefined;
  if (usual && local && usual.digits !== local.digits) return betterOf(usual, local) ?? ambiguous(usual, local);
  return usual ?? (local && local.fit >= FIT.shape ? local : undefined);
}

/** With no `+`, the digits may or may not start with a country code. */
function unmarkedAddressOf(digits: string, home: Home | undefined): Address | Fault {
  const national = atLeast(FIT.shape, home && asNational(digits, home.plan));
  const abroad = asInternational(digits);
  const hasHomeCode = home !== undefined && abroad?.plan.callingCode === home.plan.callingCode;
  const isEvident = hasHomeCode || digits.length >= SURELY_INTERNATIONAL_DIGITS;
  const mayBeAbroad = hasHomeCode || home?.statedBy !== 'code';
  const international = mayBeAbroad ? atLeast(isEvident ? FIT.shape : FIT.mobile, abroad) : undefined;

  if (home && national && international && national.digits !== international.digits) {
    const chosen = hasHomeCode ? betterOf(national, international) : acrossCountries(national, international, home);
    if (!chosen) return ambiguous(national, international);
    return addressAt(chosen, chosen === national ? 'national' : 'international');
  }
  if (international) return addressAt(international, 'international');
  if (national) return addressAt(national, 'national');
  if (home)
    return { fault: `is not a number in ${home.plan.country}. Check its digits, or add + and its country code.` };
  return {
    fault: 'has no country code that we can be sure of. Add + and the code, or state country or countryColumn.',
  };
}

/** A row's own country settles it, unless it makes a long fixed line of a foreign mobile. The file's is only a default. */
function acrossCountries(national: NumberReading, international: NumberReading, home: Home): NumberReading | undefined {
  if (home.statedBy === 'row') {
    const isDoubtful = international.digits.length >= SURELY_INTERNATIONAL_DIGITS && international.fit > national.fit;
    return national.fit >= FIT.listed && !isDoubtful ? national : undefined;
  }
  return national.fit < FIT.listed && international.fit === FIT.mobile ? international : undefined;
}

function atLeast(fit: number, reading: NumberReading | undefined): NumberReading | undefined {
  return reading && reading.fit >= fit ? reading : undefined;
}

function betterOf(a: NumberReading, b: NumberReading): NumberReading | undefined {
  if (a.fit === b.fit) return undefined;
  return a.fit > b.fit ? a : b;
}

function ambiguous(a: NumberReading, b: NumberReading): Fault {
  return {
    fault: `could be +${a.digits} (${a.plan.country}) or +${b.digits} (${b.plan.country}). Write the one that you mean.`,
  };
}

function addressAt({ digits, plan }: NumberReading, assumed?: Address['assumed']): Address {
  return { to: `+${digits}`, contact: digits, country: plan.country, assumed };
}
