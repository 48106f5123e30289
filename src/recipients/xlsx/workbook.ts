import { posix } from 'node:path';
import { badFile, listed, quoted } from '../limits.js';
import { keyOf } from '../names.js';
import type { Scratch } from '../scratch.js';
import type { Table } from '../table.js';
import { Archive } from './archive.js';
import { CellText } from './cell-text.js';
import { NumberFormats } from './number-formats.js';
import { type Sheet, sheetTable } from './sheet.js';

/** A link from one part of the archive to another. */
interface Relation {
  id: string;
  kind: string;
  part: string;
}

/** The sheet that is asked for, or else each visible one. */
export async function* sheetsOf(
  path: string,
  wanted: string | undefined,
  scratch: Scratch,
): AsyncGenerator<Table, void> {
  const archive = await Archive.open(path);
  try {
    const main = partOf('officeDocument', await relationsOf('', archive));
    if (!main?.endsWith('.xml')) throw notXlsx();
    const relations = await relationsOf(main, archive);
    const { sheets, countsFrom1904 } = await contentsOf(main, relations, archive);
    if (sheets.length === 0) throw notXlsx();
    const chosen = wanted === undefined ? sheets.filter(({ hidden }) => !hidden) : [sheetNamed(wanted, sheets)];

    const formats = new NumberFormats(countsFrom1904);
    const styles = partOf('styles', relations);
    if (styles) await archive.visitIndex(styles, formats);
    const strings = partOf('sharedStrings', relations);
    if (strings) await keepSharedStrings(strings, archive, scratch);

    for (const sheet of chosen) {
      const table = sheetTable(sheet, { archive, formats, sharedStrings: scratch });
      const others = sheets.filter((other) => other !== sheet).map(({ name }) => name);
      const leftOut =
        wanted === undefined && others.length > 0 ? [`Other sheets were left out: ${listed(others)}.`] : [];
      yield { ...table, notes: () => [...table.notes(), ...leftOut] };
    }
  } finally {
    archive.close();
  }
}

async function relationsOf(part: string, archive: Archive): Promise<Relation[]> {
  const folder = posix.dirname(part);
  const list = posix.join(folder, '_rels', `${posix.basename(part)}.rels`);
  const relations: Relation[] = [];
  if (!archive.has(list)) return relations;
  await archive.visitIndex(list, {
    open(tag, { Id = '', Type = '', Target = '' }) {
      if (tag !== 'Relationship') return;
      relations.push({ id: Id, kind: posix.basename(Type), part: posix.resolve('/', folder, Target).slice(1) });
    },
  });
  return relations.filter((relation) => relation.kind === 'worksheet' || archive.has(relation.part));
}

function partOf(kind: string, relations: Relation[]): string | undefined {
  return relations.find((relation) => relation.kind === kind)?.part;
}

async function contentsOf(
  main: string,
  relations: Relation[],
  archive: Archive,
): Promise<{ sheets: Sheet[]; countsFrom1904: boolean }> {
  const parts = new Map(relations.filter(({ kind }) => kind === 'worksheet').map(({ id, part }) => [id, part]));
  const sheets: Sheet[] = [];
  let countsFrom1904 = false;
  await archive.visitIndex(main, {
    open(tag, { name = '', state = 'visible', date1904, ...others }) {
      if (tag === 'workbookPr' && date1904) countsFrom1904 = date1904 === '1' || date1904 === 'true';
      if (tag !== 'sheet') return;
      const id = Object.entries(others).find(([attribute]) => attribute.endsWith(':id'))?.[1] ?? '';
      const part = parts.get(id);
      if (part) sheets.push({ name, part, hidden: state !== 'visible' });
      parts.delete(id);
    },
  });
  return { sheets, countsFrom1904 };
}

function sheetNamed(wanted: string, sheets: Sheet[]): Sheet {
  const sheet = sheets.find(({ name }) => name === wanted) ?? sheets.find(({ name }) => keyOf(name) === keyOf(wanted));
  if (sheet) return sheet;
  throw badFile(`sheet is ${quoted(wanted)}, but the sheets are ${listed(sheets.map(({ name }) => name))}. Name one.`);
}

async function keepSharedStrings(part: string, archive: Archive, scratch: Scratch): Promise<void> {
  const value = new CellText();
  await archive.visit(part, {
    open: (tag) => value.open(tag),
    text: (text) => value.text(text),
    close: (tag) => (tag === 'si' ? scratch.addString(value.take()) : value.close(tag)),
  });
}

function notXlsx(): Error {
  return badFile(
    'The file is a zip archive but not an xlsx workbook, as .ods and .numbers are. Save it as xlsx or CSV.',
  );
}
