import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { expect } from 'vitest';
import { readRecipients } from '../../../src/recipients/read.js';

const greeting = { type: 'text', text: { body: 'Hi {{name}}' } };

/** Reads the bytes as an upload, and checks that no scratch file is left behind. */
export async function read(bytes, options = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'fairlane-test-'));
  const path = join(folder, 'upload');
  writeFileSync(path, bytes);
  const batches = [];
  try {
    const report = await readRecipients({ path, content: greeting, scratchDir: folder, ...options }, async (rows) => {
      batches.push(rows);
    });
    const rows = batches.flat();
    return { ...report, batches, rows, people: rows.map(({ to, values }) => [to, ...values]) };
  } finally {
    const left = readdirSync(folder);
    rmSync(folder, { recursive: true });
    expect(left).toEqual(['upload']);
  }
}

export function refusal(message, code = 'invalid_file') {
  return { name: 'FairlaneError', code, message: expect.stringMatching(message) };
}

export function inline(text) {
  return `<c t="inlineStr"><is><t>${text}</t></is></c>`;
}

export function textRows(...rows) {
  return rows.map((cells) => `<row>${cells.map(inline).join('')}</row>`).join('');
}

/** The parts of a workbook. Style n + 1 has `formats[n]`: a built-in format's id, or a pattern. */
export function workbookParts({ sheets, strings = [], formats = [], hidden = [], properties = '' }) {
  const names = Object.keys(sheets);
  const link = (id, kind, target) => `<Relationship Id="${id}" Type="http://example.com/${kind}" Target="${target}"/>`;
  const tab = (name, n) => `<sheet name="${name}" r:id="s${n}"${hidden.includes(name) ? ' state="hidden"' : ''}/>`;
  const pattern = (code, n) => (typeof code === 'string' ? `<numFmt numFmtId="${164 + n}" formatCode="${code}"/>` : '');
  const style = (code, n) => `<xf numFmtId="${typeof code === 'string' ? 164 + n : code}"/>`;
  return {
    '_rels/.rels': `<Relationships>${link('w', 'officeDocument', 'xl/workbook.xml')}</Relationships>`,
    'xl/workbook.xml': `<workbook><workbookPr ${properties}/><sheets>${names.map(tab).join('')}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>
      ${link('a', 'styles', 'styles.xml')}${link('b', 'sharedStrings', '/xl/strings.xml')}
      ${names.map((_, n) => link(`s${n}`, 'worksheet', `sheet${n}.xml`)).join('')}</Relationships>`,
    'xl/styles.xml': `<styleSheet><numFmts>${formats.map(pattern).join('')}</numFmts>
      <cellStyleXfs><xf numFmtId="9"/></cellStyleXfs><cellXfs><xf/>${formats.map(style).join('')}</cellXfs></styleSheet>`,
    'xl/strings.xml': `<x:sst>${strings.map((xml) => `<x:si>${xml}</x:si>`).join('')}</x:sst>`,
    ...Object.fromEntries(
      names.map((name, n) => [`xl/sheet${n}.xml`, `<worksheet><sheetData>${sheets[name]}</sheetData></worksheet>`]),
    ),
  };
}

export function zip(parts, level = 6) {
  const files = Object.fromEntries(Object.entries(parts).map(([name, text]) => [name, strToU8(text)]));
  return Buffer.from(zipSync(files, { level, mtime: '2020-01-01T12:00:00' }));
}

export function xlsx(workbook) {
  return zip(workbookParts(workbook));
}
