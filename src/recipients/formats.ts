import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { getBOMEncoding } from '@exodus/bytes/encoding.js';
import { csvTable } from './csv.js';
import type { RecipientJob } from './job.js';
import { jsonLinesTable } from './json-lines.js';
import { badFile } from './limits.js';
import type { Scratch } from './scratch.js';
import type { Table } from './table.js';
import { textOf } from './text.js';
import { sheetsOf } from './xlsx/workbook.js';

const ZIP_SIGNATURE = '504b0304';

/** Files that people upload by mistake, by their first bytes. */
const OTHER_SIGNATURES = {
  d0cf11e0: 'an old .xls workbook, or one with a password',
  '25504446': 'a PDF',
  '1f8b': 'compressed with gzip',
};

/** An object, perhaps below a few lines of comment. */
const JSON_LINES = /^(?:[#/`].*\n){0,20}\s*\{\s*["}]/;

/** The tables in a file, told apart by content: one for text, and one for each sheet of a workbook. */
export async function* tablesOf(job: RecipientJob, scratch: Scratch): AsyncGenerator<Table, void> {
  const firstBytes = await buffer(createReadStream(job.path, { end: 3 }));
  const signature = firstBytes.toString('hex');
  if (signature === ZIP_SIGNATURE) return yield* sheetsOf(job.path, job.sheet, scratch);
  for (const [start, kind] of Object.entries(OTHER_SIGNATURES)) {
    if (signature.startsWith(start)) throw otherFormat(kind);
  }

  const text = textOf(job.path, getBOMEncoding(firstBytes) ?? job.encoding ?? 'utf-8');
  try {
    const opening = (await text.next()).value ?? '';
    if (/^\s*<(?:\?xml|!doctype|html|table)/i.test(opening)) throw otherFormat('a web page or XML');
    if (/^\s*(?:\[\s*\{|\{\s*\n)/.test(opening)) throw otherFormat('JSON, but not one object a line');
    if (/^\s*BEGIN:VCARD/i.test(opening)) {
      throw badFile('The file is a vCard (.vcf), which is not read. Export the contacts as CSV, and upload that.');
    }
    yield JSON_LINES.test(opening) ? jsonLinesTable(opening, text) : csvTable(opening, text, job);
  } finally {
    await text.return();
  }
}

function otherFormat(kind: string): Error {
  return badFile(`The file is ${kind}. Save it as plain xlsx, "CSV UTF-8" or JSON Lines.`);
}
