import { getCountries, getExampleNumber } from 'libphonenumber-js';
import examples from 'libphonenumber-js/mobile/examples';
import { expect, test } from 'vitest';
import { readRecipient } from '../../src/whatsapp/recipient.js';

test.each([
  ['+447700900123', '447700900123'],
  ['447700900123', '447700900123'],
  [' +1 (555) 010-0199 ', '15550100199'],
  ['+44 (0)7700 900123', '447700900123'],
  ['\u202A+44\u00A07700\u2011900123\u202C', '447700900123'],
  ['5215512345678', '5215512345678'],
  ['5491123456789', '5491123456789'],
  ['553198765432', '553198765432'],
  ['22507123456', '22507123456'],
])('reads %s', (text, contact) => {
  expect(readRecipient(text)).toEqual({ to: `+${contact}`, contact });
});

test.each(['BR.1234567890123456', 'GB.ENT.5550001112223334'])('keeps the user id %s whole', (id) => {
  expect(readRecipient(id)).toEqual({ to: id, contact: id });
});

test('takes a mobile number of every country', () => {
  const numbers = getCountries().map((country) => getExampleNumber(country, examples).number);
  expect(numbers.map((number) => readRecipient(number).to)).toEqual(numbers);
});

test.each([
  ['', 'is empty'],
  ['07700900123', 'starts with 0'],
  ['(0)7700900123', 'starts with 0'],
  ['91234567', 'is too short for country code +91'],
  ['+4407700900123', 'is too long for country code +44'],
  ['+999123456789', 'known country code'],
  ['+44 7700 CALLME', 'is not a phone number'],
  ['4.477E+11', 'is not a phone number'],
  ['4'.repeat(1000), 'is too long'],
])('refuses %s', (text, problem) => {
  expect(readRecipient(text)).toContain(problem);
});
