import fc from 'fast-check';
import { expect, test } from 'vitest';
import { duration } from '../../src/entry/cli/output/figures.js';
import { jsonLines } from '../../src/entry/cli/output/print.js';
import { table } from '../../src/entry/cli/output/table.js';
import { render, styled } from '../../src/entry/cli/output/text.js';

const PIPE = { isTTY: false };

test.each([
  [0.4, '0 ms'],
  [999.6, '1.0 s'],
  [59_960, '1 min'],
  [125_000, '2 min 5 s'],
  [3_599_700, '1 h'],
  [90_000_000, '1 d 1 h'],
])('%d ms reads as %s', (ms, text) => {
  expect(duration(ms)).toBe(text);
});

test('a table aligns words to the left and figures to the right', () => {
  const lines = table(
    [
      [styled('red', 'shop'), '1,200', '2 min 5 s'],
      ['clinic', '7', '-'],
    ],
    ['name', 'sent', 'wait'],
  );
  expect(lines.map((line) => render(line, PIPE))).toEqual([
    'name     sent       wait',
    'shop    1,200  2 min 5 s',
    'clinic      7          -',
  ]);
});

test('no text reaches the terminal with a control character, and JSON still holds all of it', () => {
  const unit = fc.constantFrom('a', 'é', '👋', '\n', '\r', '\0', '\u001b', '\u007f', '\u009b', '\u2028', '\u202e');
  const isSafe = fc.property(fc.string({ unit }), (text) => {
    const json = jsonLines({ text }).map((line) => render(line, PIPE));
    expect(render([text, styled('bold', text)], PIPE) + json.join('')).not.toMatch(/[\p{Cc}\u2028\u202e]/u);
    expect(JSON.parse(json.join('\n'))).toEqual({ text });
  });
  fc.assert(isSafe, { seed: 1 });
});
