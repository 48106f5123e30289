import { expect, test } from 'vitest';
import { read, refusal } from './files.js';

/** Each row's number, or why it was rejected. */
async function outcomes(file, options) {
  const { rows, problems } = await read(file, { content: {}, ...options });
  return [...rows, ...problems].sort((a, b) => a.row - b.row).map(({ to, message }) => to ?? message);
}

test.each([
  ['Country Code', '44'],
  ['country_code', 'GB'],
  ['Dial code', '+44'],
  ['ISD', '0044'],
  ['DDI', '44.0'],
  ['Phone prefix', "'+44"],
  ['Phone Country Code', 'United Kingdom (+44)'],
  ['Code', '+44'],
  ['Country/Region', 'United Kingdom'],
  ['Código de país', '44'],
  ['Ländervorwahl', '+44'],
  ['Land', 'GB'],
  ['Country of residence', 'UK'],
  ['Country code (without +)', '44'],
  ['Страна', 'Великобритания'],
  ['Default Address Country Code', 'GB'],
])('the column %s, holding %s, is not overruled by a default', async (name, value) => {
  const file = `Name,${name},Phone\nAnn,${value},7400123451\nRavi,,9845012345\nWei,${value},+6591234567`;
  const report = await read(file, { country: 'IN' });
  expect(report.rows.map(({ to }) => to)).toEqual(['+447400123451', '+919845012345', '+6591234567']);
  expect(report.notes).toContain(`Each row's country comes from "${name}".`);
});

test.each([
  ['Prefix', 'Mrs'],
  ['Code', '44'],
  ['Country of birth', 'GB'],
  ['Area code', '44'],
  ['country_id', '44'],
  ['Land', '44 acres'],
])('the column %s, holding %s, is no country', async (name, value) => {
  expect(await outcomes(`${name},Phone\n${value},9845012345`, { country: 'IN' })).toEqual(['+919845012345']);
});

test('a row that its own country does not fit is rejected, and goes to no stranger', async () => {
  const file =
    'Country,Phone\nNarnia,9845012345\n44,6591234567\n#N/A,9845012345\nGermany,447400123451\n44,447400123452';
  expect(await outcomes(file, { country: 'IN' })).toEqual([
    expect.stringMatching(/"Narnia" is not a country/),
    expect.stringMatching(/not a number in GB/),
    expect.stringMatching(/spreadsheet error/),
    expect.stringMatching(/could be \+49447400123451 \(DE\) or \+447400123451/),
    '+447400123452',
  ]);
});

test('a dialling code comes before a country, and the phone’s own address before another', async () => {
  const both = 'Country,Dial code,Phone\nIndia,44,7400123451\nIndia,,7400123452';
  expect(await outcomes(both)).toEqual(['+447400123451', '+917400123452']);
  const shop = 'shipping_country,shipping_phone,billing_country,billing_phone\nIN,9845012345,GB,7400123451';
  expect(await outcomes(shop)).toEqual(['+447400123451']);
});

test.each([
  ['WhatsApp,Phone', ',+6591234567'],
  ['WhatsApp,Phone', 'yes,+6591234567'],
  ['WhatsApp,Phone', '1,+6591234567'],
  ['WhatsApp,Phone', '2026-03-04 10:00,+6591234567'],
  ['WhatsApp,Phone', '+6591234567,+6561234567'],
  ['telephone,phone', ',+6591234567'],
  ['Number,billing_phone', '10000001,+6591234567'],
  ['Billing Phone,Phone', '+6561234567,+6591234567'],
])('of %s, holding %s, the right one is read', async (header, row) => {
  expect(await outcomes(`${header}\n${row}`)).toEqual(['+6591234567']);
});

test('a vCard is refused by name', async () => {
  const card = 'BEGIN:VCARD\r\nVERSION:3.0\r\nFN:Ann\r\nTEL;TYPE=CELL:+6591234567\r\nEND:VCARD\r\n';
  await expect(read(card)).rejects.toMatchObject(refusal(/vCard.*CSV/));
});

async function valuesOf(cells) {
  const lines = cells.map((cell, index) => `+${6591234500 + index},"${cell.replaceAll('"', '""')}"`);
  const { rows, problems } = await read(['phone,name', ...lines].join('\n'));
  return { values: rows.map(({ values }) => values[0]), problems: problems.map(({ message }) => message) };
}

test('a spreadsheet’s error rejects its row, in any language', async () => {
  const errors = ['#Н/Д', '#¿NOMBRE?', 'Err:502', 'Fehler:522', '#¡DIV/0!', '#ДЕЛ/0!', '#WAARDE!', '#YOK', '#####'];
  expect((await valuesOf(errors)).problems).toEqual(errors.map(() => expect.stringMatching(/spreadsheet error/)));
});

test('what guards a text in a spreadsheet is dropped, and nothing else', async () => {
  const kept = ["'t Hooft", "'90s night", '#SALE!', '#1042', '#NAME', '=A1', 'Err: none'];
  expect(await valuesOf(["'7001", '="00123"', "'-5%", '=""', ...kept])).toEqual({
    values: ['7001', '00123', '-5%', ...kept],
    problems: [expect.stringMatching(/empty/)],
  });
});
