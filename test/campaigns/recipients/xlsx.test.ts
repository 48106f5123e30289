import { readFileSync } from 'node:fs';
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
  [31, 46085, '2026年3月4日'],
  [30, 46085, '2026-03-04'],
  [55, 46085, '2026-03-04'],
  [55, 0.75, '18:00:00'],
  [81, 46085, '4/3/69'],
  [71, 46085, '4/3/2569'],
  [67, 0.15, '15%'],
])('format %s shows %s as %s', async (format, value, text) => {
  expect(await shown(`<c s="1"><v>${value}</v></c>`, { formats: [format] })).toBe(text);
});

test('dates may count from 1904, or be ISO text', async () => {
  expect(await shown('<c s="1"><v>44592</v></c>', { formats: [14], properties: 'date1904="1"' })).toBe('2026-02-01');
  expect(await shown('<c s="1" t="d"><v>2026-02-01T09:30:00</v></c>', { formats: [22] })).toBe('2026-02-01 09:30');
});

test('a duration is the same in a workbook that counts from 1904', async () => {
  const workbook = { formats: [46], properties: 'date1904="1"' };
  expect(await shown('<c s="1"><v>10.632060185185185</v></c>', workbook)).toBe('255:10:10');
});

test('an inline string that also has a value is read once', async () => {
  expect(await shown('<c t="inlineStr"><v>01.</v><is><t>1.</t></is></c>')).toBe('1.');
  expect(await shown('<c t="inlineStr"><is><t>1.</t></is><v>01.</v></c>')).toBe('1.');
  expect(await shown('<c t="inlineStr"><v>1.</v></c>')).toBe('1.');
});

test('a workbook that LibreOffice saved reads as it shows', async () => {
  const columns = ['Name', 'Order', 'Due', 'Total', 'Discount', 'Took'];
  const content = { type: 'text', text: { body: columns.map((name) => `{{${name}}}`).join(' ') } };
  const report = await read(readFileSync(new URL('libreoffice.xlsx', import.meta.url)), { content, country: 'IN' });
  expect(report.people).toEqual([
    ['+447400123451', 'Zoë', '00123', '2026-03-04', '$1,234.50', '15.00%', '255:10:10'],
    ['+6591234567', '李明', '7001', '2026-12-31', '$9.90', '5.00%', '25:30:00'],
  ]);
  expect(report.problems).toMatchObject([{ row: 6, column: 'Total', message: expect.stringMatching(/#DIV\/0!/) }]);
});

test('a workbook of empty tags is refused, and one with many empty formatted cells is not', async () => {
  for (const filler of ['<a/>'.repeat(1_200_000), `<a>${' '.repeat(100_000)}</a>`.repeat(300)]) {
    await expect(read(xlsx({ sheets: { A: LIST + filler } }))).rejects.toMatchObject(refusal(/all empty/, 'too_large'));
  }
  const formatted = Array.from({ length: 20_000 }, (_, n) => `<row r="${n + 3}">${'<c s="1"/>'.repeat(10)}</row>`);
  expect(await read(xlsx({ sheets: { A: LIST + formatted.join('') } }))).toMatchObject({ added: 1 });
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
