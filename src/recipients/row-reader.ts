import { columnsOf, parameterColumnsOf } from '../core/fill.js';
import type { Problem, Recipient, RecipientJob } from './job.js';
import type { Column, Layout } from './layout.js';
import { badFile, figure, LIMITS, quoted } from './limits.js';
import { type Address, addressOf, type Home } from './phones/address.js';
import { planOfCountry } from './phones/countries.js';
import { type Fault, hasContent, type Row, readCell } from './table.js';
import { timeZoneReader } from './time-zones.js';

/** A usable row, which may yet turn out to be a duplicate. */
export interface Candidate {
  recipient: Recipient;
  address: Address;
  foldedCells: number;
}

const SPREADSHEET_ERROR =
  /^#(?:N\/[AD]|NV|(?:REF|BEZUG|DIV\/0|NULL|NUM|SPILL|CALC|ERROR|VALUE|VALOR|VALEUR|WERT|¡REF|¡VALOR)!|(?:NAME|NOME?)\?|#{4,})$/;

/** The mark of an earlier wrong decoding, or a control character other than white space. */
const GARBLED = /\ufffd|(?!\s)\p{Cc}/u;

/** Meta refuses line breaks, tabs and runs of spaces in a parameter. A lone no-break space, as in `20 %`, stays. */
const LOOSE_SPACE = /\s{2,}|[\t-\r\u2028\u2029]/g;

/** Turns each row into a recipient, or into the first problem that it has. */
export class RowReader {
  private readonly fileHome: Home | undefined;
  private readonly isParameter: boolean[];
  private readonly readTimeZone = timeZoneReader();

  constructor(
    private readonly job: RecipientJob,
    private readonly layout: Layout,
    private readonly cellsCanShift: boolean,
  ) {
    const parameters = parameterColumnsOf(job.content);
    this.isParameter = columnsOf(job.content).map((name) => parameters.includes(name));
    this.fileHome = job.country === undefined ? undefined : fileHomeOf(job.country);
  }

  read(row: Row): Candidate | Problem {
    const fault = row.fault ?? this.shiftIn(row);
    if (fault) return problem(row, undefined, fault);
    const address = this.addressIn(row);
    if ('message' in address) return address;
    const timeZone = this.layout.timeZone && this.timeZoneIn(row, this.layout.timeZone);
    if (typeof timeZone === 'object') return timeZone;

    const values: string[] = [];
    let foldedCells = 0;
    for (const column of this.layout.values) {
      const text = neededText(row, column);
      if (typeof text !== 'string') return problem(row, column, text.fault);
      const value = this.isParameter[values.length] ? text.replace(LOOSE_SPACE, ' ') : text;
      if (value !== text) foldedCells += 1;
      values.push(value);
    }
    const objection = this.job.check?.(values);
    if (objection) return problem(row, undefined, objection);
    const recipient = { row: row.number, to: address.to, contact: address.contact, values, timeZone };
    return { recipient, address, foldedCells };
  }

  private shiftIn({ cells }: Row): string | undefined {
    const width = this.layout.header.names.length;
    if (!this.cellsCanShift || cells.length <= width || !cells.slice(width).some(hasContent)) return undefined;
    return `This row has ${cells.length} cells and the header has ${width}. Put quotes around a cell that holds the separator.`;
  }

  private addressIn(row: Row): Address | Problem {
    const { phone, country: countryColumn } = this.layout;
    const text = neededText(row, phone);
    if (typeof text !== 'string') return problem(row, phone, text.fault);
    const country = countryColumn ? readCell(row.cells[countryColumn.index]) : '';
    if (typeof country !== 'string') return problem(row, countryColumn, country.fault);

    const plan = country === '' ? undefined : planOfCountry(country);
    const address = addressOf(text, plan ? { plan, statedBy: 'row' } : this.fileHome);
    // A number with its own + needs no country, so a misspelt one does it no harm.
    const needsCountry = 'fault' in address ? !text.includes('+') : address.assumed !== undefined;
    if (country !== '' && !plan && needsCountry) return problem(row, countryColumn, unknownCountry(country));
    return 'fault' in address ? problem(row, phone, `${quoted(text)} ${address.fault}`) : address;
  }

  private timeZoneIn(row: Row, column: Column): string | Problem {
    const text = neededText(row, column);
    if (typeof text !== 'string') return problem(row, column, text.fault);
    return (
      this.readTimeZone(text) ??
      problem(row, column, `${quoted(text)} is not a time zone's full name. Write one such as America/Sao_Paulo.`)
    );
  }
}

function neededText(row: Row, column: Column): string | Fault {
  const text = readCell(row.cells[column.index]);
  if (typeof text !== 'string') return text;
  if (text === '') return { fault: 'This cell is empty. Fill it in, or delete the row.' };
  if (text.length > LIMITS.cellChars) {
    return { fault: `This cell is longer than ${figure(LIMITS.cellChars)} characters. Shorten it.` };
  }
  if (SPREADSHEET_ERROR.test(text))
    return { fault: `This cell shows the spreadsheet error ${quoted(text)}. Correct it.` };
  if (GARBLED.test(text)) return { fault: `${quoted(text)} was garbled before it was saved. Type it again.` };
  return text;
}

function fileHomeOf(country: string): Home {
  const plan = planOfCountry(country.trim());
  if (!plan) throw badFile(`country: ${unknownCountry(country)}`);
  return { plan, statedBy: 'file' };
}

function unknownCountry(text: string): string {
  return `${quoted(text)} is not a country that we know. Write a code such as BR or +55.`;
}

function problem(row: Row, column: Column | undefined, message: string): Problem {
  return { row: row.number, column: column?.name ?? '', message };
}
