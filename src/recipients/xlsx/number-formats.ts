import { format, getFormatFromId, isDateFormat } from 'numfmt';
import type { Attributes, XmlVisitor } from './archive.js';

/** Formats that follow the computer's region, which the file does not record. ISO order cannot be misread. */
const REGIONAL_DATES: Record<string, string> = { 14: 'yyyy-mm-dd', 22: 'yyyy-mm-dd hh:mm' };

const DAYS_FROM_1900_TO_1904 = 1462;
const UNIX_EPOCH_SERIAL = 25_569;
const DAY_MS = 86_400_000;

/** Learns a workbook's styles, then writes numbers as its sheets show them. */
export class NumberFormats implements XmlVisitor {
  showedRegionalDate = false;
  private readonly customPatterns = new Map<string, string>();
  private readonly formatIdOfStyle: string[] = [];
  private section = '';

  constructor(private readonly countsFrom1904: boolean) {}

  open(tag: string, { numFmtId = '0', formatCode = '' }: Attributes): void {
    if (tag === 'numFmts' || tag === 'cellXfs') this.section = tag;
    else if (tag === 'numFmt' && this.section === 'numFmts') this.customPatterns.set(numFmtId, formatCode);
    else if (tag === 'xf' && this.section === 'cellXfs') this.formatIdOfStyle.push(numFmtId);
  }

  close(tag: string): void {
    if (tag === this.section) this.section = '';
  }

  showNumber(stored: string, style: number): string {
    const value = Number(stored);
    if (!Number.isFinite(value)) return stored;
    const pattern = this.patternOf(style);
    // A narrow column shows a long whole number as 4.47701E+11, but up to 15 digits are all there.
    if (/^(?:general|@)$/i.test(pattern) && Number.isInteger(value) && Math.abs(value) < 1e15) return String(value);
    return shown(pattern, this.countsFrom1904 && isDateFormat(pattern) ? value + DAYS_FROM_1900_TO_1904 : value);
  }

  /** Strict Open XML stores a date as ISO 8601 text, in no time zone. */
  showIsoDate(stored: string, style: number): string {
    const timeMs = Date.parse(/T[\d:.]+$/.test(stored) ? `${stored}Z` : stored);
    const pattern = this.patternOf(style);
    return Number.isNaN(timeMs) || !isDateFormat(pattern)
      ? stored
      : shown(pattern, timeMs / DAY_MS + UNIX_EPOCH_SERIAL);
  }

  private patternOf(style: number): string {
    const id = this.formatIdOfStyle[style] ?? '0';
    const custom = this.customPatterns.get(id);
    if (custom) return custom;
    if (Object.hasOwn(REGIONAL_DATES, id)) this.showedRegionalDate = true;
    return REGIONAL_DATES[Number(id)] ?? (getFormatFromId(Number(id)) || 'General');
  }
}

function shown(pattern: string, value: number): string {
  try {
    return format(pattern, value, { nbsp: false });
  } catch {
    return '#VALUE!';
  }
}
