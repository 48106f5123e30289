import type { Column } from './layout.js';
import { figure, LIMITS, quoted } from './limits.js';
import { type Fault, type Row, readCell } from './table.js';

/** What stands between the `#` and the `!` or `?` of an error, in the languages of Excel and its like. */
const ERROR_NAMES = [
  'N/A N/D N/B NV I/T Н/Д Δ/Υ YOK BRAK SAKNAS PUUTTUU HIÁNYZIK NENÍ_K_DISPOZICI',
  'NAME NOM NOME NOMBRE NAAM NAMN NAVN NIMI NAZWA NÁZEV NÉV AD ИМЯ ΟΝΟΜΑ',
  'VALUE VALEUR VALOR VALORE WERT WAARDE VÄRDEFEL VÆRDI VERDI ARVO ARG HODNOTA ÉRTÉK DEĞER ЗНАЧ ΤΙΜΗ',
  'REF RIF BEZUG VERW REFERENS REFERENCE VIITTAUS ADR ODKAZ HIV BAŞV ССЫЛКА ΑΝΑΦ',
  'NUM NÚM ZAHL GETAL OGILTIGT LUKU LICZBA ČÍSLO SZÁM SAYI ЧИСЛО ΑΡΙΘ \\p{Lu}+/0 DĚLENÍ_NULOU ZÉRÓOSZTÓ',
  'NULL NUL NULO NULLO LEEG BOŞ ПУСТО SPILL ÜBERLAUF DESBORDAMIENTO DESPEJAR ПЕРЕНОС',
  'CALC ERROR FIELD BLOCKED CONNECT BUSY UNKNOWN GETTING_DATA',
].flatMap((names) => names.split(' '));

const SPREADSHEET_ERROR = new RegExp(
  [
    `^#[¡¿]?(?:${ERROR_NAMES.join('|')})[!?]$`,
    // Those that have no closing mark. Any other word after a `#` may be a hashtag.
    '^#(?:\\p{Lu}/\\p{Lu}|NV|YOK|HIÁNYZIK|NENÍ_K_DISPOZICI|GETTING_DATA|#{2,})$',
    // LibreOffice's own.
    '^(?:Err|Erro|Error|Errore|Erreur|Fehler|Fout|Błąd|Hata|Ошибка) ?: ?5\\d\\d$',
  ].join('|'),
  'u',
);

/** How exports keep a spreadsheet from taking text for a number or a formula. The apostrophe of `'t Hooft` stays. */
const TEXT_GUARD = /^="([^"]*)"$|^'([=+@-].*|\d[\d ./-]*)$/s;

/** The mark of an earlier wrong decoding, or a control character other than white space. */
const GARBLED = /\ufffd|(?!\s)\p{Cc}/u;

/** A cell's text as its author meant it. It may be empty. */
export function textIn(row: Row, column: Column): string | Fault {
  const text = readCell(row.cells[column.index]);
  if (typeof text !== 'string') return text;
  if (text.length > LIMITS.cellChars) {
    return { fault: `This cell is longer than ${figure(LIMITS.cellChars)} characters. Shorten it.` };
  }
  if (SPREADSHEET_ERROR.test(text)) return spreadsheetError(text);
  if (GARBLED.test(text)) return { fault: `${quoted(text)} was garbled before it was saved. Type it again.` };
  const guarded = TEXT_GUARD.exec(text);
  return guarded ? ((guarded[1] ?? guarded[2]) as string).trim() : text;
}

export function neededText(row: Row, column: Column): string | Fault {
  return textIn(row, column) || { fault: 'This cell is empty. Fill it in, or delete the row.' };
}

export function spreadsheetError(text: string): Fault {
  return { fault: `This cell shows the spreadsheet error ${quoted(text)}. Correct it.` };
}
