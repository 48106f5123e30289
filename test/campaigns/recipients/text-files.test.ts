import { describe, expect, test } from 'vitest';
import { read, refusal } from './files.js';

const PEOPLE = [
  ['+447700900123', 'Zoë, "Z"'],
  ['+6591234567', '李明 😀'],
];
const CSV = 'phone,name\n+447700900123,"Zoë, ""Z"""\n+6591234567,李明 😀\n';
const separatedBy = (separator) => CSV.replace(/(?<=phone|\d),/g, separator);
const utf16 = Buffer.from(`\ufeff${separatedBy('\t')}`, 'utf16le');

describe('the same people come from', () => {
  test.each([
    ['commas', CSV],
    ['semicolons', separatedBy(';')],
    ['bars', separatedBy('|')],
    ['a sep= line', `sep=:\r\n${separatedBy(':')}`],
    ['a byte order mark', `\ufeff${CSV}`],
    ['UTF-16', utf16],
    ['big-endian UTF-16', Buffer.from(utf16).swap16()],
    ['Windows line ends', CSV.replaceAll('\n', '\r\n')],
    ['old Mac line ends', CSV.replaceAll('\n', '\r')],
    ['mixed line ends, and none at the end', CSV.replace('\n', '\r\n').trim()],
    ['titles', `WhatsApp\nSpring, summer, autumn, winter\nPhone:;+44 20 7946 0000\n\n${separatedBy(';')}`],
    ['empty rows', CSV.replaceAll('\n', '\n,\n\n')],
    ['another spelling of the header', CSV.replace('phone,name', ' N° de Téléphone , NAME ')],
    ['JSON Lines', '{"phone":447700900123,"name":"Zoë, \\"Z\\""}\r\n\n{"Name":"李明 😀","phone":"+6591234567"}'],
  ])('%s', async (_, file) => {
    expect(await read(file)).toMatchObject({ people: PEOPLE, added: 2, rejected: 0, byCountry: { GB: 1, SG: 1 } });
  });
});

test('a legacy code page is read only when it is stated', async () => {
  const file = Buffer.from('phone;name\n+447700900123;Zo\xeb \x80\n', 'latin1');
  await expect(read(file)).rejects.toMatchObject(refusal(/CSV UTF-8.*encoding/));
  expect((await read(file, { encoding: 'windows-1252' })).people).toEqual([['+447700900123', 'Zoë €']]);
  await expect(read(file, { encoding: 'klingon' })).rejects.toMatchObject(refusal(/encoding is "klingon"/));
});

test('rows are numbered as the spreadsheet shows them', async () => {
  const report = await read('sep=,\nSpring\nphone,name\n+447700900123,"Ann\nLee"\n\n+447700900124,\n');
  expect(report.rows).toMatchObject([{ row: 3, values: ['Ann\nLee'] }]);
  expect(report.problems).toEqual([{ row: 5, column: 'name', message: expect.stringMatching(/empty/) }]);
  expect(report.notes.join(' ')).toMatch(/separated by ",".*header is in row 2.*column "phone"/);
});

test('a long file arrives whole, in order and in batches', async () => {
  const people = Array.from({ length: 9_000 }, (_, n) => [`+${447700900000 + n}`, `李"${n}\n😀`]);
  const lines = people.map(([to, name]) => `${to},"${name.replace('"', '""')}"\n`);
  const report = await read(`phone,name\n${lines.join('')}`.replaceAll('\n', '\r\n'));
  expect(report.people).toEqual(people);
  expect(report.rows.at(-1).row).toBe(9_001);
  expect(report.batches.map((batch) => batch.length)).toEqual([2_000, 2_000, 2_000, 2_000, 1_000]);
});

test.each([
  ['Phone,Mobile,WhatsApp Number', 'WhatsApp Number'],
  ['Telefon,Handynummer', 'Handynummer'],
  ['Phone 1 - Type,Phone 1 - Value', 'Phone 1 - Value'],
  ['Agent phone,WhatsApp opt-in,customer_phone', 'customer_phone'],
  ['Número,Número de celular', 'Número de celular'],
  ['姓名,手机号码', '手机号码'],
  ['Имя,Номер телефона', 'Номер телефона'],
  ['رقم الجوال', 'رقم الجوال'],
])('of the columns %s, the phone is in %s', async (header, name) => {
  expect((await read(header, { content: {} })).notes).toContain(`Phone numbers come from the column "${name}".`);
});

test('a bad line of JSON costs only its own row', async () => {
  const lines = [
    '{"phone":"+6591234567","name":["A"]}',
    '{"phone":',
    '{"phone":"+6591234567","name":12345678901234567890}',
  ];
  const report = await read([...lines, '{"phone":"+6591234567","name":7}'].join('\n'));
  expect(report.problems.map(({ row, column }) => [row, column])).toEqual([
    [1, 'name'],
    [2, ''],
    [3, 'name'],
  ]);
  expect(report.people).toEqual([['+6591234567', '7']]);
});

test('JSON Lines are recognised below a comment', async () => {
  const report = await read('# Exported in May\n{"phone":"+6591234567","name":"Ann"}');
  expect(report).toMatchObject({ people: [['+6591234567', 'Ann']], problems: [{ row: 1 }] });
});

describe('the whole file is refused for', () => {
  test.each([
    ['no rows', '', /no rows/],
    ['no phone column', 'name;city\nAnn;Leeds', /"name", "city".*phoneColumn/],
    ['two phone columns', 'phone,telephone,name', /"phone", "telephone".*phoneColumn/],
    ['no header', '+447700900123,Ann', /no header row/],
    ['a missing column', 'phone,city,nme', /\{\{name\}\}.*Did you mean "nme"/],
    ['a missing column with none like it', 'phone,due', /no such column\. The columns/],
    ['a repeated column', 'phone,name,name', /2 columns have that name/],
    ['an unclosed quote', 'phone,name\n+6591234567,"Ann\n+6591234568,Bo\n', /Row 2 has a quote/],
    ['a quote closed by a later row', 'phone,name\n+6591234567,"Ann\n+6591234568,"Bo"\n', /Row 2 has a quote/],
    ['an old workbook', Buffer.from('d0cf11e0a1b11ae1', 'hex'), /\.xls/],
    ['a JSON array', '[{"phone":"+6591234567"}]', /one object a line/],
    ['UTF-16 with no mark', Buffer.from('phone,name', 'utf16le'), /encoding/],
  ])('%s', async (_, file, message) => {
    await expect(read(file)).rejects.toMatchObject(refusal(message));
  });

  test.each([
    ['columns', `phone${',x'.repeat(1_000)}`, /1,000 columns/],
    ['a long row', `phone,name\n"${'x'.repeat(1_200_000)}`, /Row 2 is longer than 1,000,000/],
    ['a long line of JSON', `{"phone":"${'x'.repeat(1_200_000)}`, /Row 1 is longer than 1,000,000/],
  ])('the limit on %s', async (_, file, message) => {
    await expect(read(file)).rejects.toMatchObject(refusal(message, 'too_large'));
  });
});
