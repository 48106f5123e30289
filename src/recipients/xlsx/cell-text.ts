import { figure, LIMITS, tooLarge } from '../limits.js';
import type { XmlVisitor } from './archive.js';

/** Gathers the value of a cell or a shared string: its runs of rich text, without formulas and phonetic guides. */
export class CellText implements XmlVisitor {
  private gathered = '';
  private inValue = false;
  private isInline = false;
  private inPhoneticGuide = false;

  open(tag: string): void {
    if (tag === 'rPh') this.inPhoneticGuide = true;
    // Some programs write an inline string's text as a value too.
    if (tag === 'is') [this.gathered, this.isInline] = ['', true];
    this.inValue = (tag === 't' || (tag === 'v' && !this.isInline)) && !this.inPhoneticGuide;
  }

  text(text: string): void {
    if (!this.inValue) return;
    this.gathered += text;
    if (this.gathered.length > LIMITS.lineChars) {
      throw tooLarge(`A cell is longer than ${figure(LIMITS.lineChars)} characters. Shorten it.`);
    }
  }

  close(tag: string): void {
    if (tag === 'rPh') this.inPhoneticGuide = false;
    this.inValue = false;
  }

  take(): string {
    const text = this.gathered;
    this.gathered = '';
    this.isInline = false;
    if (!/_x|\r/.test(text)) return text;
    // Excel writes a character that XML cannot hold as `_x000D_`.
    return text
      .replace(/_x([0-9A-Fa-f]{4})_/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
      .replace(/\r\n?/g, '\n');
  }
}
