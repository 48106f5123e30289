import { neededText, textIn } from './cells.js';
import type { Column, Layout } from './layout.js';
import { badFile, quoted } from './limits.js';
import { type Address, addressOf, type Home } from './phones/address.js';
import { callingCodeIn, planOfCountry } from './phones/countries.js';
import type { Fault, Row } from './table.js';

export interface CellFault extends Fault {
  column: Column;
}

/** Reads whom each row addresses. `country` is for the rows that state none. */
export function addressReader(layout: Layout, country: string | undefined): (row: Row) => Address | CellFault {
  const fileHome = country === undefined ? undefined : fileHomeOf(country);
  const homes = new Map<string, Home | CellFault>();

  function homeOf(row: Row): Home | CellFault | undefined {
    for (const column of layout.countries) {
      const text = textIn(row, column);
      if (text === '') continue;
      if (typeof text !== 'string') return { ...text, column };
      const home = homes.get(text) ?? rowHomeOf(text, column);
      if ('plan' in home && homes.size < REMEMBERED_COUNTRIES) homes.set(text, home);
      return home;
    }
    return fileHome;
  }

  return (row) => {
    const column = layout.phone;
    const text = neededText(row, column);
    if (typeof text !== 'string') return { ...text, column };
    const home = homeOf(row);
    const isUnknown = home !== undefined && 'fault' in home;
    const address = addressOf(text, isUnknown ? undefined : home);
    // A number with its own + needs no country, so a misspelt one does it no harm.
    if (isUnknown && ('fault' in address ? !text.includes('+') : address.assumed)) return home;
    return 'fault' in address ? { fault: `${quoted(text)} ${address.fault}`, column } : address;
  };
}

/** Reading a name is slow, and a file has few different ones. */
const REMEMBERED_COUNTRIES = 1000;

function rowHomeOf(text: string, column: Column): Home | CellFault {
  const plan = planOfCountry(text);
  if (!plan) return { fault: unknownCountry(text), column };
  return { plan, statedBy: callingCodeIn(text) ? 'code' : 'row' };
}

function fileHomeOf(country: string): Home {
  const plan = planOfCountry(country.trim());
  if (!plan) throw badFile(`country: ${unknownCountry(country)}`);
  return { plan, statedBy: 'file' };
}

function unknownCountry(text: string): string {
  return `${quoted(text)} is not a country that we know. Write a code such as BR or +55.`;
}
