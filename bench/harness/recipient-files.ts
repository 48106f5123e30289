import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import type { Scope } from './scope.js';
import { recipient } from './traffic.js';

const RELATIONS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

function table(rows: number, first = 0): string[][] {
  const row = (index: number): string[] => [recipient(index), `Customer ${index}`, `SPRING-${index}`];
  return [['phone', 'name', 'code'], ...Array.from({ length: rows }, (_, place) => row(first + place))];
}

function write(scope: Scope, contents: string | Uint8Array): string {
  const path = join(scope.folder(), 'recipients');
  writeFileSync(path, contents);
  return path;
}

export function writeCsv(scope: Scope, rows: number, first = 0): string {
  return write(scope, table(rows, first).join('\r\n'));
}

/** With every text in the table of shared strings, as Excel saves it. That is the form that costs a reader most. */
export function writeXlsx(scope: Scope, rows: number): string {
  const cells = table(rows);
  const cell = (row: number, column: number): string =>
    `<c r="${'ABC'[column]}${row + 1}" t="s"><v>${row * 3 + column}</v></c>`;
  const sheet = cells.map((texts, row) => `<row r="${row + 1}">${texts.map((_, at) => cell(row, at)).join('')}</row>`);
  const strings = cells.flat().map((text) => `<si><t>${text}</t></si>`);
  return write(scope, workbook(sheet.join(''), strings.join('')));
}

/** From the XML of its one sheet's rows and of its shared strings. */
export function workbook(rows: string, strings: string): Buffer {
  const links = (targets: Record<string, string>): string =>
    `<Relationships>${Object.entries(targets)
      .map(([kind, target]) => `<Relationship Id="${kind}" Type="${RELATIONS}/${kind}" Target="${target}"/>`)
      .join('')}</Relationships>`;
  const parts = {
    '_rels/.rels': links({ officeDocument: 'xl/workbook.xml' }),
    'xl/_rels/workbook.xml.rels': links({ worksheet: 'sheet.xml', sharedStrings: 'strings.xml' }),
    'xl/workbook.xml': `<workbook xmlns:r="${RELATIONS}"><sheets><sheet name="People" r:id="worksheet"/></sheets></workbook>`,
    'xl/sheet.xml': `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
    'xl/strings.xml': `<sst>${strings}</sst>`,
  };
  const files = Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]));
  return Buffer.from(zipSync(files, { level: 1 }));
}
