import { cut } from '../../../core/campaign-audience.js';
import { increase } from '../../../core/collections.js';
import { columnsOf, compileContent, compileInPlace } from '../../../core/fill.js';
import { templateSubject } from '../../../core/hold.js';
import { FairlaneError } from '../../../core/refusal.js';
import { tablesOf } from '../../../recipients/formats.js';
import { figure, tooLarge } from '../../../recipients/limits.js';
import { peekFile } from '../../../recipients/list.js';
import { type LeftOutRow, type Recipient, readRecipients } from '../../../recipients/read.js';
import { Scratch } from '../../../recipients/scratch.js';
import type { Table } from '../../../recipients/table.js';
import { asObject } from '../../../schema/json.js';
import { inspectContent, MAX_CONTENT_CHARS, templateOf } from '../../../whatsapp/content.js';
import { type Preview, previewOf } from '../../../whatsapp/preview.js';
import type { FileRow } from '../queries/uploads.js';
import type { CampaignFile } from '../schemas.js';
import { lengthFaultOf, previewWith, type Wordings } from '../wording.js';
import type { ReadingJob, StoreCalls, UploadSummary } from './protocol.js';

// What the reading thread does.

/** A chunk is one commit, of about 5 ms. */
const CHUNK_ROWS = 500;
const CHUNK_CHARS = 256 * 1024;
/** Enough to keep the store busy while the next rows are parsed. */
const CHUNKS_AHEAD = 6;
const SAMPLES = 3;
const MAX_TEMPLATES = 200;
/** Of each cell of a row that adds nobody. */
const LEFT_OUT_CHARS = 200;

export async function peekUpload(job: ReadingJob): Promise<CampaignFile> {
  const scratch = new Scratch(job.scratchDir);
  return peekFile(tablesOf(job, scratch), job).finally(() => scratch.discard());
}

/** Reads an uploaded file and writes its rows. */
export async function readUpload(job: ReadingJob, store: StoreCalls): Promise<UploadSummary> {
  const survey = new Survey(job);
  const writing: Promise<void>[] = [];
  let room = Math.max(0, job.leftOutRoom);
  const report = await readRecipients(
    { ...job, existing: existingContacts(store), aliasesOf: store.mainContacts, check: rowCheck(job) },
    async (recipients, leftOut) => {
      for (const recipient of recipients) survey.add(recipient);
      const stored = leftOut.slice(0, room);
      room -= stored.length;
      const rows = [...recipients.map(recipientRow), ...stored.map(leftOutRow)].sort(([a], [b]) => a - b);
      for (const chunk of chunksOf(rows)) {
        if (writing.length >= CHUNKS_AHEAD) await writing.shift();
        writing.push(store.addRows(JSON.stringify(chunk)));
      }
    },
    job.header && audienceTable(job.header, store),
  );
  await Promise.all(writing);
  const { samples, templates, rowsByTimeZone } = survey;
  return { report: { ...report, samples }, templates: [...templates.values()], rowsByTimeZone };
}

async function* audienceTable(header: string[], store: StoreCalls): AsyncGenerator<Table> {
  async function* rows(): Table['rows'] {
    let number = 1;
    yield [{ number, cells: header }];
    // The next page is asked for before this one is read.
    for (let asked = store.audience(0); ; ) {
      const page = await asked;
      if (page.next !== undefined) asked = store.audience(page.next);
      yield (JSON.parse(page.rows) as (string | null)[][]).map((cells) => ({
        number: ++number,
        cells: header.map((_, at) => cells[at] ?? ''),
      }));
      if (page.next === undefined) break;
    }
    if (number === 1) throw new FairlaneError('conflict', 'That campaign has no such rows to follow up.');
  }
  yield { rows: rows(), cellsCanShift: false, notes: () => [] };
}

async function* existingContacts(store: StoreCalls): AsyncGenerator<string[]> {
  let next: number | undefined;
  do {
    const page = await store.contacts(next);
    yield page.contacts;
    next = page.next;
  } while (next !== undefined);
}

function rowCheck({ content, wordings }: ReadingJob): (values: string[]) => string | undefined {
  const [asJson, asFilled] = [compileContent(content), compileInPlace(asObject(content))];
  const lengthFault = lengthCheck(content, wordings);
  return (values) => {
    if (asJson(values).length > MAX_CONTENT_CHARS) {
      return `The filled content is longer than ${figure(MAX_CONTENT_CHARS)} characters. Shorten this row's cells.`;
    }
    try {
      const filled = asFilled(values);
      inspectContent(filled, 'content');
      return lengthFault(filled, values);
    } catch (error) {
      if (error instanceof FairlaneError) return error.message;
      throw error;
    }
  };
}

/** The wording is compiled once for each template, so a row costs one join of its cells. */
function lengthCheck(content: unknown, wordings: Wordings): (filled: unknown, values: string[]) => string | undefined {
  const unfilled = asObject(content);
  const compiled = new Map(
    wordings.map(({ name, language, components }) => {
      const { header, body } = previewOf(unfilled, components) as Preview;
      return [templateSubject({ name, language }), compileInPlace({ header, body }, columnsOf(content))];
    }),
  );
  if (compiled.size === 0) return () => undefined;
  return (filled, values) => {
    const template = templateOf(asObject(filled));
    const fill = template && compiled.get(templateSubject(template));
    return fill && lengthFaultOf(fill(values) as Preview);
  };
}

function recipientRow({ row, to, values, timeZone = '' }: Recipient): FileRow {
  return [row, to.startsWith('+') ? to.slice(1) : to, JSON.stringify(values), timeZone];
}

function leftOutRow({ row, contact = '', to, column, message, values, reason }: LeftOutRow): FileRow {
  const details = {
    to: cut(to, LEFT_OUT_CHARS),
    column,
    message,
    values: values.map((each) => cut(each, LEFT_OUT_CHARS)),
  };
  return [row, contact, JSON.stringify(details), '', reason];
}

function* chunksOf(rows: FileRow[]): Generator<FileRow[]> {
  let chunk: FileRow[] = [];
  let chars = 0;
  for (const row of rows) {
    chunk.push(row);
    chars += row[2].length;
    if (chunk.length < CHUNK_ROWS && chars < CHUNK_CHARS) continue;
    yield chunk;
    chunk = [];
    chars = 0;
  }
  if (chunk.length > 0) yield chunk;
}

/** What the start's checks and the forecast need to know of the rows. */
class Survey {
  readonly samples: UploadSummary['report']['samples'] = [];
  readonly templates = new Map<string, UploadSummary['templates'][number]>();
  readonly rowsByTimeZone = new Map<string, number>();
  private readonly fill: (values: string[]) => string;
  private readonly templateVaries: boolean;
  private readonly wordings: Wordings;

  constructor({ content, wordings }: ReadingJob) {
    this.wordings = wordings;
    this.fill = compileContent(content);
    this.templateVaries = columnsOf(templateOf(asObject(content))).length > 0;
  }

  add({ row, to, values, timeZone = '' }: Recipient): void {
    increase(this.rowsByTimeZone, timeZone);
    if (this.samples.length >= SAMPLES && !this.templateVaries) return;
    const content = JSON.parse(this.fill(values));
    if (this.samples.length < SAMPLES)
      this.samples.push({ row, to, content, preview: previewWith(this.wordings, content) });
    const template = templateOf(content);
    if (template) this.templates.set(templateSubject(template), template);
    if (this.templates.size > MAX_TEMPLATES) {
      throw tooLarge(`The rows name more than ${MAX_TEMPLATES} templates and languages. Check those columns.`);
    }
  }
}
