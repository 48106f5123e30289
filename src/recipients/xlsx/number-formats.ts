import { format, getFormatFromId, isDateFormat } from 'numfmt';
import { DAY_MS } from '../../core/time.js';
import type { Attributes, XmlVisitor } from './archive.js';

/** Formats that follow the computer's region, which the file does not record. ISO order cannot be misread. */
const REGIONAL_DATES = new Map([
  ...[14, 27, 28, 29, 30, 36, 50, 51, 52, 53, 54, 57, 58].map((id) => [id, 'yyyy-mm-dd'] as const),
  [22, 'yyyy-mm-dd hh:mm'],
  // A time in Chinese, and a date in Japanese and Korean.
  ...[34, 35, 55, 56].map((id) => [id, '[<1]hh:mm:ss;yyyy-mm-dd'] as const),
]);

/** The built-in formats of East Asia and, from 59, of Thailand, where `b` is the Buddhist year. */
const ASIAN_FORMATS: Record<number, string> = {
  ...{ 31: 'yyyy"年"m"月"d"日"', 32: 'h:mm', 33: 'h:mm:ss' },
  ...{ 59: '0', 60: '0.00', 61: '#,##0', 62: '#,##0.00', 67: '0%', 68: '0.00%', 69: '# ?/?', 70: '# ??/??' },
  ...{ 71: 'd/m/bbbb', 72: '[$-41E]d-mmm-bb', 73: '[$-41E]d-mmm', 74: '[$-41E]mmm-bb', 75: 'h:mm', 76: 'h:mm:ss' },
  ...{ 77: 'd/m/bbbb h:mm', 78: 'mm:ss', 79: '[h]:mm:ss', 80: 'mm:ss.0', 81: 'd/m/bb' },
};

/** A length of time, such as `[h]:mm`, which counts from no date. */
const ELAPSED = /\[(?:h+|m+|s+)\]/i;

const DAYS_FROM_1900_TO_1904 = 1462;
const UNIX_EPOCH_SERIAL = 25_569;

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
    const isFrom1904 = this.countsFrom1904 && isDateFormat(pattern) && !ELAPSED.test(pattern);
    return shown(pattern, isFrom1904 ? value + DAYS_FROM_1900_TO_1904 : value);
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
    const regional = REGIONAL_DATES.get(Number(id));
    if (regional) this.showedRegionalDate = true;
    return regional ?? ASIAN_FORMATS[Number(id)] ?? (getFormatFromId(Number(id)) || 'General');
  }
}

function shown(pattern: string, value: number): string {
  try {
    return format(pattern, value, { nbsp: false });
  } catch {
    return '#VALUE!';
  }
}
