import { columnsOf, compileContent, compileInPlace } from '../../../core/fill.js';
import { templateSubject } from '../../../core/hold.js';
import { FairlaneError } from '../../../core/refusal.js';
import { figure, tooLarge } from '../../../recipients/limits.js';
import { type Recipient, readRecipients } from '../../../recipients/read.js';
import { asObject } from '../../../schema/json.js';
import { inspectContent, MAX_CONTENT_CHARS, templateOf } from '../../../whatsapp/content.js';
import type { TemplateName } from '../../../whatsapp/templates.js';
import type { NewRow } from '../queries/uploads.js';
import type { Errands, Reading, ReadingJob } from './protocol.js';

/** A chunk is one commit, of about 5 ms. */
const CHUNK_ROWS = 500;
const CHUNK_CHARS = 256 * 1024;
/** Enough to keep the store busy while the next rows are parsed. */
const CHUNKS_AHEAD = 6;
const SAMPLES = 3;
const MAX_TEMPLATES = 200;

/** Reads an uploaded file and writes its rows. This is the reading thread's whole work. */
export async function readUpload(job: ReadingJob, errands: Errands): Promise<Reading> {
  const survey = new Survey(job.content);
  const writing: Promise<void>[] = [];
  const report = await readRecipients(
    { ...job, existing: existingContacts(errands), aliasesOf: errands.mainContacts, check: rowCheck(job.content) },
    async (recipients) => {
      for (const recipient of recipients) survey.add(recipient);
      for (const chunk of job.dryRun ? [] : chunksOf(recipients)) {
        if (writing.length >= CHUNKS_AHEAD) await writing.shift();
        writing.push(errands.addRows(JSON.stringify(chunk)));
      }
    },
  );
  await Promise.all(writing);
  const { samples, templates, rowsByTimeZone } = survey;
  return { report: { ...report, samples }, templates: [...templates.values()], rowsByTimeZone };
}

async function* existingContacts(errands: Errands): AsyncGenerator<string[]> {
  let next: number | undefined;
  do {
    const page = await errands.contacts(next);
    yield page.contacts;
    next = page.next;
  } while (next !== undefined);
}

function rowCheck(content: unknown): (values: string[]) => string | undefined {
  const [asJson, asFilled] = [compileContent(content), compileInPlace(asObject(content))];
  return (values) => {
    if (asJson(values).length > MAX_CONTENT_CHARS) {
      return `The filled content is longer than ${figure(MAX_CONTENT_CHARS)} characters. Shorten this row's cells.`;
    }
    try {
      return void inspectContent(asFilled(values), 'content');
    } catch (error) {
      if (error instanceof FairlaneError) return error.message;
      throw error;
    }
  };
}

function* chunksOf(recipients: Recipient[]): Generator<NewRow[]> {
  let chunk: NewRow[] = [];
  let chars = 0;
  for (const { row, to, values, timeZone = '' } of recipients) {
    const content = JSON.stringify(values);
    chunk.push([row, to.startsWith('+') ? to.slice(1) : to, content, timeZone]);
    chars += content.length;
    if (chunk.length < CHUNK_ROWS && chars < CHUNK_CHARS) continue;
    yield chunk;
    chunk = [];
    chars = 0;
  }
  if (chunk.length > 0) yield chunk;
}

/** What the start's checks and the forecast need to know of the rows. */
class Survey {
  readonly samples: Reading['report']['samples'] = [];
  readonly templates = new Map<string, TemplateName>();
  readonly rowsByTimeZone = new Map<string, number>();
  private readonly fill: (values: string[]) => string;
  private readonly templateVaries: boolean;

  constructor(content: unknown) {
    this.fill = compileContent(content);
    this.templateVaries = columnsOf(templateOf(asObject(content))).length > 0;
  }

  add({ row, to, values, timeZone = '' }: Recipient): void {
    this.rowsByTimeZone.set(timeZone, (this.rowsByTimeZone.get(timeZone) ?? 0) + 1);
    if (this.samples.length >= SAMPLES && !this.templateVaries) return;
    const content = JSON.parse(this.fill(values));
    if (this.samples.length < SAMPLES) this.samples.push({ row, to, content });
    const template = templateOf(content);
    if (template) this.templates.set(templateSubject(template), template);
    if (this.templates.size > MAX_TEMPLATES) {
      throw tooLarge(`The rows name more than ${MAX_TEMPLATES} templates and languages. Check those columns.`);
    }
  }
}
