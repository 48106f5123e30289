import { expect, test } from 'vitest';
import { inline, read, refusal, textRows, workbookParts, xlsx, zip } from './files.js';

const HEADER = textRows(['phone', 'name']);
const LIST = textRows(['phone', 'name'], ['+6591234567', 'Ann']);

async function shown(cell, workbook) {
  const report = await read(
    xlsx({ sheets: { A: `${HEADER}<row>${inline('+6591234567')}${cell}</row>` }, ...workbook }),
  );
  return report.rows[0]?.values[0] ?? report.problems[0].message;
}

test.each([
  [0, 0.1 + 0.2, '0.3'],
  [0, 123456789012345, '123456789012345'],
  [9, 0.15, '15%'],
  [4, 1234.5, '1,234.50'],
  ['00000', 501, '00501'],
  ['[$€-407] 0.00', 9.9, '€ 9,90'],
  ['dd/mm/yyyy', 46054, '01/02/2026'],
  ['[$-416]d mmmm', 46054, '1 fevereiro'],
  [14, 46054, '2026-02-01'],
  [20, 0.75, '18:00'],
])('format %s shows %s as %s', async (format, value, text) => {
  expect(await shown(`<c s="1"><v>${value}</v></c>`, { formats: [format] })).toBe(text);
});

test('dates may count from 1904, or be ISO text', async () => {
  expect(await shown('<c s="1"><v>44592</v></c>', { formats: [14], properties: 'date1904="1"' })).toBe('2026-02-01');
  expect(await shown('<c s="1" t="d"><v>2026-02-01T09:30:00</v></c>', { formats: [22] })).toBe('2026-02-01 09:30');
});

test('rich text is joined, without its phonetic guide', async () => {
  const rich =
    '<r><rPr><b/></rPr><t>山田</t></r><r><t> &amp; &#128512;_x000D_\n_x005F_x0041_</t></r><rPh><t>ヤマダ</t></rPh>';
  expect(await shown('<c t="s"><v>1</v></c>', { strings: ['<t/>', rich] })).toBe('山田 & 😀\n_x0041_');
});

test('a formula gives its saved value', async () => {
  expect(await shown('<c t="str"><f>UPPER(C2)</f><v>ANN</v></c>')).toBe('ANN');
  expect(await shown('<c t="b"><f>1=1</f><v>1</v></c>')).toBe('TRUE');
  expect(await shown('<c t="e"><f>1/0</f><v>#DIV/0!</v></c>')).toMatch(/spreadsheet error/);
  expect(await shown('<c><f>C2</f></c>')).toMatch(/empty/);
});

test('cells and rows keep their places, and a phone stored as a number keeps its digits', async () => {
  const at = (reference, text) => inline(text).replace('<c', `<c r="${reference}"`);
  const sheet = `${textRows(['Spring'])}<row r="4">${at('B4', 'Mobile')}${at('AA4', 'Name')}</row>
    <row r="9" hidden="1"><c r="B9"><v>4.47700900123E+11</v></c>${at('AA9', 'Ann')}</row>`;
  const report = await read(xlsx({ sheets: { A: sheet } }));
  expect(report.rows).toMatchObject([{ row: 9, to: '+447700900123', values: ['Ann'] }]);
  expect(report.notes.join(' ')).toMatch(/Hidden or filtered rows were read too: 1/);
});

test('the first visible sheet with phone numbers is read, unless another is named', async () => {
  const sheets = { Old: LIST.replace('Ann', 'Bo'), Notes: textRows(['Read me']), People: LIST };
  const file = xlsx({ sheets, hidden: ['Old'] });
  const report = await read(file);
  expect(report.people).toEqual([['+6591234567', 'Ann']]);
  expect(report.notes.join(' ')).toMatch(/sheet "People".*left out: "Old", "Notes"/);
  expect((await read(file, { sheet: 'old' })).people).toEqual([['+6591234567', 'Bo']]);
  await expect(read(file, { sheet: 'New' })).rejects.toMatchObject(refusal(/"Old", "Notes", "People"/));
});

test('a damaged workbook is refused', async () => {
  const whole = zip(workbookParts({ sheets: { A: LIST } }), 0);
  const changedDigit = Buffer.from(whole.toString('latin1').replace('91234567', '91234568'), 'latin1');
  for (const file of [whole.subarray(0, -30), changedDigit, xlsx({ sheets: { A: '<a>'.repeat(100) } })]) {
    await expect(read(file)).rejects.toMatchObject(refusal(/cut short or damaged/));
  }
  await expect(read(zip({ 'content.xml': '<a/>' }))).rejects.toMatchObject(refusal(/not an xlsx workbook/));
});

test('the limits on unpacked size, rows and columns hold', async () => {
  const huge = xlsx({ sheets: { A: LIST } });
  huge.writeUInt32LE(3 * 1024 ** 3, huge.lastIndexOf('PK\x01\x02') + 24);
  await expect(read(huge)).rejects.toMatchObject(refusal(/2 GiB/, 'too_large'));
  const long = xlsx({ sheets: { A: `${LIST}<row r="10000100"/>` } });
  await expect(read(long)).rejects.toMatchObject(refusal(/10,000,000 rows/, 'too_large'));
  const wide = xlsx({ sheets: { A: '<row><c r="XFD1"><v>1</v></c></row>' } });
  await expect(read(wide)).rejects.toMatchObject(refusal(/1,000 columns/, 'too_large'));
});
