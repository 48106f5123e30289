import { expect, test } from 'vitest';
import { read, refusal } from './files.js';

const placesOf = ({ problems }) => problems.map(({ row, column }) => [row, column]);

test('two spellings are one person, and a national number needs a country', async () => {
  const file = 'phone,name\n+65 9123 4567,A\n6591234567,B\n91234567,C';
  const report = await read(file);
  expect(report).toMatchObject({ people: [['+6591234567', 'A']], added: 1, duplicates: 1, rejected: 1 });
  expect(report.problems).toEqual([{ row: 4, column: 'phone', message: expect.stringMatching(/countryColumn/) }]);
  expect(await read(file, { country: 'SG' })).toMatchObject({ added: 1, duplicates: 2, rejected: 0 });
  await expect(read(file, { country: 'Narnia' })).rejects.toMatchObject(refusal(/"Narnia" is not a country/));
});

test('a country column settles a number that is valid in Brazil and in India', async () => {
  const file = 'phone,name,país\n9845012345,A,Brasil\n9845012345,B,+91\n9845012346,C,Narnia\n+6591234567,D,Narnia';
  const report = await read(file, { countryColumn: 'Pais', country: 'IN' });
  expect(report.rows.map(({ to }) => to)).toEqual(['+559845012345', '+919845012345', '+6591234567']);
  expect(report.byCountry).toEqual({ BR: 1, IN: 1, SG: 1 });
  expect(placesOf(report)).toEqual([[4, 'país']]);
  expect(await read(file)).toMatchObject({ added: 3, rejected: 1 });
});

test('a person appears once across uploads and aliases', async () => {
  async function* existing() {
    yield ['6591234560', 'SG.1'];
  }
  const main = { 'SG.1': '6591234561', 'SG.2': '6591234562' };
  const report = await read('phone,name\n+6591234560,A\n+6591234561,B\nSG.2,C\n+6591234562,D\nSG.3,E\nSG.3,F', {
    existing: existing(),
    aliasesOf: async () => main,
  });
  expect(report.rows).toMatchObject([
    { to: 'SG.2', contact: '6591234562' },
    { to: 'SG.3', contact: 'SG.3' },
  ]);
  expect(report.duplicates).toBe(4);
});

test('a Mexican number is one person with and without its former 1', async () => {
  const report = await read('phone,name\n+52 1 55 1234 5678,A\n+52 55 1234 5678,B');
  expect(report).toMatchObject({ rows: [{ contact: '5215512345678' }], duplicates: 1 });
});

test('white space is folded in template parameters, and the report says so', async () => {
  const content = { template: { components: [{ parameters: [{ type: 'text', text: '{{name}}' }] }] } };
  const file = 'phone,name\n+6591234561,"A\r\nB"\n+6591234562,A\tB\n+6591234563,A     B\n+6591234564,20\u00a0%';
  const report = await read(file, { content });
  expect(report.rows.flatMap(({ values }) => values)).toEqual(['A B', 'A B', 'A B', '20\u00a0%']);
  expect(report.notes).toContain('White space was folded to single spaces in 3 cells.');
});

test.each([
  ['an empty cell', ' ', 'name', /empty/],
  ['a spreadsheet error', '#N/A', 'name', /#N\/A/],
  ['a garbled name', 'Zo\ufffd', 'name', /garbled/],
  ['a control character', '\x1b[32mZoë', 'name', /garbled/],
  ['a long cell', 'x'.repeat(32_768), 'name', /32,767/],
  ['a stray separator', 'Lee, Ann', '', /3 cells/],
  ['content that fails the check', 'Bad', '', /^No\.$/],
])('%s rejects its row, and leaves the person free for a later one', async (_, cell, column, message) => {
  const check = ([name]) => (name === 'Bad' ? 'No.' : undefined);
  const report = await read(`phone,name\n+6591234567,${cell}\n+6591234567,Ann`, { check });
  expect(report.problems).toEqual([{ row: 2, column, message: expect.stringMatching(message) }]);
  expect(report.people).toEqual([['+6591234567', 'Ann']]);
});

test('time zones get one name each, and abbreviations are refused', async () => {
  const zones = ['america/sao paulo', 'US/Eastern', 'BST', 'Mars/Olympus', ''];
  const file = `phone,name,zone\n${zones.map((zone, n) => `+659123456${n},A,${zone}`).join('\n')}`;
  const report = await read(file, { timeZoneColumn: 'zone' });
  expect(report.rows.map(({ timeZone }) => timeZone)).toEqual(['America/Sao_Paulo', 'America/New_York']);
  expect(placesOf(report)).toEqual([
    [4, 'zone'],
    [5, 'zone'],
    [6, 'zone'],
  ]);
});

test('distinct time zones are limited', async () => {
  const rows = Array.from({ length: 1_001 }, (_, n) => `+6591234567,A,Zone/${n}`);
  const reading = read(`phone,name,zone\n${rows.join('\n')}`, { timeZoneColumn: 'zone' });
  await expect(reading).rejects.toMatchObject(refusal(/1,000 time zones/, 'too_large'));
});

test('every rejected row is counted, and the first 1,000 are listed', async () => {
  const report = await read(`phone,name\n${'none,A\n'.repeat(1_500)}`);
  expect([report.rejected, report.problems.length]).toEqual([1_500, 1_000]);
});
