import fc from 'fast-check';
import { getCountries, getExampleNumber } from 'libphonenumber-js';
import examples from 'libphonenumber-js/mobile/examples';
import { expect, test } from 'vitest';
import { addressOf } from '../../../src/recipients/phones/address.js';
import {
  anyContactOf,
  countryOf,
  readContact,
  storedContactOf,
  withTrunkZero,
} from '../../../src/recipients/phones/contact.js';
import { spellingsOf } from '../../../src/recipients/phones/renumbered.js';

const mobiles = getCountries().map((country) => getExampleNumber(country, examples).number.slice(1));

test.each([
  ['+447700900123', '447700900123'],
  ['447700900123', '447700900123'],
  ['447701000000', '447701000000'],
  [' +1 (555) 010-0199 ', '15550100199'],
  ['+44 (0)7700 900123', '447700900123'],
  ['+65 (0) 9123 4567', '6591234567'],
  ['+4407700900123', '447700900123'],
  ['0044 7700.900123', '447700900123'],
  ['+62081234567890', '6281234567890'],
  ['\u202A+44\u00A07700\u2011900123\u202C', '447700900123'],
  ['+881612345678', '881612345678'],
  ['22462123456', '22462123456'],
  ['2308712345', '2308712345'],
  ['BR.1234567890123456', 'BR.1234567890123456'],
  ['GB.ENT.5550001112223334', 'GB.ENT.5550001112223334'],
])('reads %s', (text, contact) => {
  expect(readContact(text)).toBe(contact);
});

test('takes a mobile number of every country', () => {
  expect(mobiles.map(readContact)).toEqual(mobiles);
});

test.each([
  ['', 'is empty'],
  ['07700900123', 'starts with 0'],
  ['(0)7700900123', 'starts with 0'],
  ['91234567', 'is too short for country code +91'],
  ['3125550123', 'is too short for country code +31'],
  ['+4477009001234', 'is too long for country code +44'],
  ['+999123456789', 'known country code'],
  ['+44 7700 CALLME', 'is not a phone number'],
  ['4.477E+11', 'has lost digits'],
  ['4'.repeat(1000), 'is too long'],
])('refuses %s', (text, problem) => {
  expect(readContact(text).fault).toContain(problem);
});

test('the API and a file give one answer', () => {
  const nearMobiles = fc
    .tuple(
      fc.constantFrom(...mobiles),
      fc.integer({ min: 1, max: 9 }),
      fc.stringMatching(/^\d{16}$/),
      fc.integer({ min: -2, max: 2 }),
    )
    .map(([mobile, kept, random, extra]) => `+${(mobile.slice(0, kept) + random).slice(0, mobile.length + extra)}`);
  fc.assert(
    fc.property(nearMobiles, (text) => {
      const contact = readContact(text);
      expect(contact.fault ? undefined : contact).toBe(addressOf(text, undefined).contact);
    }),
    { seed: 1, numRuns: 10_000 },
  );
});

test.each([
  ['525512345670', '5215512345670'],
  ['5491123456789', '541123456789'],
  ['5531998765432', '553198765432'],
  ['593991234567', '59391234567'],
  ['2250707123456', '22507123456'],
  ['2250545123456', '22545123456'],
  ['2290197123456', '22997123456'],
  ['23057123456', '2307123456'],
  ['237677123456', '23777123456'],
  ['24177123456', '24107123456'],
  ['84381234567', '841681234567'],
  ['84791234567', '841211234567'],
])('%s and %s are one mobile, and each is kept as it was given', (...pair) => {
  expect(pair.map(spellingsOf)).toEqual([pair, pair]);
  expect(pair.map(readContact)).toEqual(pair);
  expect(pair.map((digits) => addressOf(`+${digits}`, undefined).contact)).toEqual(pair);
});

// A fixed line and the mobile that is it with a 9; another operator's number with the same last digits.
test.each(['553132345678', '5531932345678', '2250107123456', '447700900123', 'BR.5531998765432'])(
  '%s has no other spelling',
  (contact) => {
    expect(spellingsOf(contact)).toEqual([contact]);
  },
);

test('what is stored can be found, though it could not be sent', () => {
  const texts = ['07700 900123', '7700900123', '0044 7700 900123', '447700900123'];
  expect(texts.map((text) => storedContactOf(text, 'to', 'GB'))).toEqual(texts.map(() => '447700900123'));
  expect(storedContactOf('6591234567', 'to', 'IN')).toBe('6591234567');
  expect(storedContactOf('+3125550123', 'to')).toBe('3125550123');
  expect(() => storedContactOf('3125550123', 'to')).toThrow(/too short/);
  expect(anyContactOf('3125550123', 'to')).toBe('3125550123');
  expect(['6281234567890', '447700900123', 'DE.123'].map(withTrunkZero)).toEqual([
    '62081234567890',
    undefined,
    undefined,
  ]);
  expect(['14165550123', '13125550123', 'BR.1'].map(countryOf)).toEqual(['CA', 'US', 'BR']);
});
