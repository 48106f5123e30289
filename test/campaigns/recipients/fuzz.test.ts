import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FairlaneError } from '../../../src/core/refusal.js';
import { inline, read, textRows, workbookParts, zip } from './files.js';

const PARTS = workbookParts({
  sheets: {
    A: `${textRows(['phone', 'name'])}<row r="2"><c r="A2" t="s"><v>0</v></c><c r="B2" s="1"><v>46054</v></c></row>
      <row><c><v>6591234568</v></c>${inline('Bo')}</row>`,
  },
  strings: ['<t>+6591234567</t>'],
  formats: ['d mmm yyyy'],
});
const SAMPLES = [
  Buffer.from('sep=;\nphone;name\n+6591234567;"A ""B"""\n07700 900123;Zoë\n'),
  Buffer.from('{"phone":"+6591234567","name":"A"}\n{"phone":447700900123,"name":null}\n'),
  zip(PARTS),
];

const insertion = fc.oneof(
  fc.uint8Array({ maxLength: 3 }),
  fc.constantFrom(...'"\n\r;,<>/{}[+-9eE', '__proto__', '1e999').map((text) => Buffer.from(text)),
);
const edits = fc.array(fc.tuple(fc.noBias(fc.nat(9_999)), fc.nat(3), insertion), { minLength: 1, maxLength: 3 });

function edited(sample, changes) {
  return changes.reduce((bytes, [place, removed, inserted]) => {
    const at = place % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]);
  }, Buffer.from(sample));
}

test.each([
  ['any bytes', fc.uint8Array()],
  ['damaged files', fc.tuple(fc.constantFrom(...SAMPLES), edits).map(([sample, changes]) => edited(sample, changes))],
  [
    'workbooks with damaged XML',
    fc
      .tuple(fc.constantFrom(...Object.keys(PARTS)), edits)
      .map(([name, changes]) => zip({ ...PARTS, [name]: edited(PARTS[name], changes).toString() })),
  ],
])('%s give a report or a refusal', async (_, files) => {
  await fc.assert(
    fc.asyncProperty(files, async (file) => {
      const result = await read(file, { country: 'GB' }).catch((error) => error);
      if (result instanceof FairlaneError) return;
      if (result instanceof Error) throw result;
      expect([result.rows.length, result.problems.length]).toEqual([result.added, result.rejected]);
      for (const { to } of result.rows) expect(to).toMatch(/^\+[1-9]\d{5,14}$/);
    }),
    { seed: 1, numRuns: 300 },
  );
});
