import { tablesOf } from './formats.js';
import type { ImportReport, LeftOutRow, Recipient, RecipientJob } from './job.js';
import { type List, withList } from './list.js';
import { type RowCandidate, RowReader } from './row-reader.js';
import { Scratch } from './scratch.js';
import type { Table } from './table.js';
import { Tally } from './tally.js';

export type { ImportReport, LeftOutRow, Problem, Recipient, RecipientJob } from './job.js';

/** Stands for the row of someone whom an earlier upload added. */
const EARLIER_UPLOAD = 0;
const BATCH_ROWS = 2_000;
/** Ends a batch of long rows early. */
const BATCH_CHARS = 2_000_000;

/**
 * Reads a CSV, xlsx or JSON Lines file, and gives each person in it to `take` once, in file order, with the rows between
 * them that add nobody.
 * A fault of the whole file can come to light after some batches: the caller then drops what it took.
 * With `tables`, those are read in place of the file. It blocks between batches, so it belongs in a worker thread.
 */
export async function readRecipients(
  job: RecipientJob,
  take: (rows: Recipient[], leftOut: LeftOutRow[]) => Promise<void>,
  tables?: AsyncIterable<Table>,
): Promise<ImportReport> {
  const scratch = new Scratch(job.scratchDir);
  try {
    return await withList(tables ?? tablesOf(job, scratch), job, async (list) => {
      const tally = new Tally();
      await rememberExisting(job, scratch);
      for await (const batch of batchesOf(list, job)) await take(...(await sortOut(batch, job, scratch, tally)));
      return tally.report(list.layout, list.table.notes());
    });
  } finally {
    scratch.discard();
  }
}

async function rememberExisting(job: RecipientJob, scratch: Scratch): Promise<void> {
  for await (const contacts of job.existing ?? []) {
    const aliases = await job.aliasesOf?.(contacts);
    for (const contact of contacts) scratch.addContact(aliases?.[contact] ?? contact, EARLIER_UPLOAD);
  }
}

type Batch = (RowCandidate | LeftOutRow)[];

async function* batchesOf(list: List, job: RecipientJob): AsyncGenerator<Batch, void> {
  const reader = new RowReader(job, list.layout, list.table.cellsCanShift);
  let batch: Batch = [];
  let chars = 0;
  for await (const rows of list.rows) {
    for (const row of rows) {
      const result = reader.read(row);
      batch.push(result);
      for (const value of ('recipient' in result ? result.recipient : result).values) chars += value.length;
      if (batch.length < BATCH_ROWS && chars < BATCH_CHARS) continue;
      yield batch;
      batch = [];
      chars = 0;
    }
  }
  if (batch.length > 0) yield batch;
}

async function sortOut(
  batch: Batch,
  job: RecipientJob,
  scratch: Scratch,
  tally: Tally,
): Promise<[Recipient[], LeftOutRow[]]> {
  const aliases = await job.aliasesOf?.(
    batch.filter((each) => 'recipient' in each).map(({ recipient }) => recipient.contact),
  );
  const newcomers: Recipient[] = [];
  const leftOut: LeftOutRow[] = [];
  for (const result of batch) {
    if (!('recipient' in result)) {
      tally.reject(result);
      leftOut.push(result);
      continue;
    }
    const { recipient, address } = result;
    const { row, to, values } = recipient;
    recipient.contact = aliases?.[recipient.contact] ?? recipient.contact;
    const firstRow = scratch.addContact(recipient.contact, row);
    if (firstRow === undefined) {
      tally.add(result);
      newcomers.push(recipient);
    } else {
      tally.duplicate();
      const message =
        firstRow === EARLIER_UPLOAD ? 'An earlier upload has this person.' : `Row ${firstRow} has the same person.`;
      leftOut.push({ row, reason: 'duplicate', column: '', message, to, contact: address.contact, values });
    }
  }
  return [newcomers, leftOut];
}
