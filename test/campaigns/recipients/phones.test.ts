import fc from 'fast-check';
import { getCountries, getExampleNumber, parsePhoneNumberFromString } from 'libphonenumber-js/max';
import examples from 'libphonenumber-js/mobile/examples';
import { expect, test } from 'vitest';
import { addressOf } from '../../../src/recipients/phones/address.js';
import { planOfCountry } from '../../../src/recipients/phones/countries.js';
import { asInternational, asNational, FIT } from '../../../src/recipients/phones/readings.js';
import { todaysFormOf } from '../../../src/recipients/phones/renumbered.js';

const address = (cell, country, statedBy = 'file') =>
  addressOf(cell, country ? { plan: planOfCountry(country), statedBy } : undefined);

test.each([
  ['+44 (0) 7700 900-123'],
  ['(+44) 7700.900.123'],
  ['0044 7700 900123'],
  ['447700900123'],
  ['447700900123.0'],
  ['447,700,900,123'],
  ["'+447700900123"],
  ['="+447700900123"'],
  ['\u202a+44\u00a07700\u2011900123\u202c'],
  ['＋４４７７００９００１２３'],
  ['+٤٤٧٧٠٠٩٠٠١٢٣'],
  ['whatsapp:+447700900123'],
  ['07700 900123', 'GB'],
  ['07700/900123', 'GB'],
  ['7700900123', 'GB'],
  ['447700900123', 'GB'],
  ['011 44 7700 900123', 'US'],
  ['0011 44 7700 900123', 'AU'],
])('%s is read', (cell, country) => {
  expect(address(cell, country)).toMatchObject({ to: '+447700900123', contact: '447700900123', country: 'GB' });
});

test.each([
  ['BR.1234567890123456', '', 'BR.1234567890123456'],
  ['GB.ENT.555abc', '', 'GB.ENT.555abc'],
  ['+1 555 010 0000', '', '+15550100000'],
  ['5215512345678', '', '+5215512345678'],
  ['4915123456789', 'DE', '+4915123456789'],
  ['011 15-2345-6789', 'AR', '+5491123456789'],
  ['55 99123 4567', 'BR', '+5555991234567'],
  ['6591234567', 'GB', '+6591234567'],
])('%s in "%s" is %s', (cell, country, to) => {
  expect(address(cell, country).to).toBe(to);
});

test.each([
  ['4.47701E+11', 'GB', /lost digits/],
  ['4,47701E+11', 'GB', /lost digits/],
  ['447701000000', 'GB', /lost digits/],
  ['+44770090012', '', /too few or too many/],
  ['+999123456789', '', /unknown country code/],
  ['-907779', 'DE', /negative/],
  ['91234567 / 91234568', 'SG', /more than one/],
  ['0151 2345678/9', 'DE', /more than one/],
  ['+4930123 +4930124', '', /more than one/],
  ['030 123456 ext 7', 'DE', /not a phone number/],
  ['+49 151 2345678৯', '', /cannot be read/],
  ['07700900123', '', /no country code/],
  ['6463334444', '', /no country code/],
  ['4155552671', 'GB', /not a number in GB/],
  ['6591234567', 'IN', /\+916591234567 \(IN\) or \+6591234567 \(SG\)/],
])('%s in "%s" is reported', (cell, country, message) => {
  expect(address(cell, country)).toEqual({ fault: expect.stringMatching(message) });
});

test("a row's own country settles what a file's country leaves open", () => {
  expect(address('6591234567', 'IN', 'row').to).toBe('+916591234567');
});

test.each([
  ['BR', ['br', 'BRA', 'Brazil', 'Brésil', '55', '+55', '0055']],
  ['GB', ['UK', 'United Kingdom', 'Reino Unido', '+44']],
  ['US', ['USA', 'U.S.', 'United States of America', '1']],
  [undefined, ['Narnia', '999', 'XX']],
])('%s has many names', (country, names) => {
  expect(names.map((name) => planOfCountry(name)?.country)).toEqual(names.map(() => country));
});

test("every country's example is read in each of its usual forms", () => {
  for (const country of getCountries()) {
    const number = getExampleNumber(country, examples);
    for (const cell of [number.formatInternational(), number.formatNational(), `00${number.number.slice(1)}`]) {
      expect(address(cell, country, 'row'), `${country} ${cell}`).toMatchObject({ to: number.number });
    }
  }
});

test('the compiled plans agree with libphonenumber-js', () => {
  const nearExamples = fc
    .tuple(
      fc.constantFrom(...getCountries()),
      fc.constantFrom('', '', '0', '1', '8'),
      fc.nat(9),
      fc.stringMatching(/^\d{12}$/),
      fc.constantFrom(0, 0, 0, -1, 1),
    )
    .map(([country, prefix, kept, random, extra]) => {
      const example = examples[country];
      return { country, digits: prefix + (example.slice(0, kept) + random).slice(0, example.length + extra) };
    });

  function agree(reading, number) {
    if (reading) expect(`+${reading.digits}`).toBe(number?.number);
    const isListed = number?.isValid() === true && number.number.length <= 16;
    expect(reading?.fit >= FIT.listed).toBe(isListed);
    if (!isListed) return;
    expect(reading.plan.country).toBe(number.country);
    if (number.getType() === 'MOBILE') expect(reading.fit).toBe(FIT.mobile);
  }

  fc.assert(
    fc.property(nearExamples, ({ country, digits }) => {
      const plan = planOfCountry(country);
      const whole = plan.callingCode + digits;
      // The library knows no former spellings.
      fc.pre(todaysFormOf(whole) === whole);
      agree(asInternational(whole), parsePhoneNumberFromString(`+${whole}`));
      // The library would try these as international numbers, which addressOf weighs for itself.
      if (plan.exitPrefix.test(digits) || digits.startsWith(plan.callingCode)) return;
      agree(asNational(digits, plan), parsePhoneNumberFromString(digits, country));
    }),
    { seed: 1, numRuns: 10_000 },
  );
});
