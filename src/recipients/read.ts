import { tablesOf } from './formats.js';
import type { ImportReport, Recipient, RecipientJob } from './job.js';
import { type List, withList } from './list.js';
import { type Candidate, RowReader } from './row-reader.js';
import { Scratch } from './scratch.js';
import { Tally } from './tally.js';

export type { ImportReport, Problem, Recipient, RecipientJob } from './job.js';

const BATCH_ROWS = 2_000;
/** Ends a batch of long rows early. */
const BATCH_CHARS = 2_000_000;

/**
 * Reads a CSV, xlsx or JSON Lines file, and gives each person in it to `take` once, in file order.
 * A fault of the whole file can come to light after some batches: the caller then drops what it took.
 * It blocks between batches, so it belongs in a worker thread.
 */
export async function readRecipients(
  job: RecipientJob,
  take: (rows: Recipient[]) => Promise<void>,
): Promise<ImportReport> {
  const scratch = new Scratch(job.scratchDir);
  try {
    return await withList(tablesOf(job, scratch), job, async (list) => {
      const tally = new Tally();
      await rememberExisting(job, scratch);
      for await (const batch of candidatesOf(list, job, tally)) {
        const newcomers = await newcomersIn(batch, job, scratch, tally);
        if (newcomers.length > 0) await take(newcomers);
      }
      return tally.report(list.layout, list.table.notes());
    });
  } finally {
    scratch.discard();
  }
}

async function rememberExisting(job: RecipientJob, scratch: Scratch): Promise<void> {
  for await (const contacts of job.existing ?? []) {
    const aliases = await job.aliasesOf?.(contacts);
    for (const contact of contacts) scratch.addContact(aliases?.[contact] ?? contact);
  }
}

async function* candidatesOf(list: List, job: RecipientJob, tally: Tally): AsyncGenerator<Candidate[], void> {
  const reader = new RowReader(job, list.layout, list.table.cellsCanShift);
  let batch: Candidate[] = [];
  let chars = 0;
  for await (const rows of list.rows) {
    for (const row of rows) {
      const result = reader.read(row);
      if ('message' in result) {
        tally.reject(result);
        continue;
      }
      batch.push(result);
      for (const value of result.recipient.values) chars += value.length;
      if (batch.length < BATCH_ROWS && chars < BATCH_CHARS) continue;
      yield batch;
      batch = [];
      chars = 0;
    }
  }
  if (batch.length > 0) yield batch;
}

async function newcomersIn(
  batch: Candidate[],
  job: RecipientJob,
  scratch: Scratch,
  tally: Tally,
): Promise<Recipient[]> {
  const aliases = await job.aliasesOf?.(batch.map(({ recipient }) => recipient.contact));
  const newcomers: Recipient[] = [];
  for (const candidate of batch) {
    const { recipient } = candidate;
    recipient.contact = aliases?.[recipient.contact] ?? recipient.contact;
    if (scratch.addContact(recipient.contact)) {
      tally.add(candidate);
      newcomers.push(recipient);
    } else {
      tally.duplicate();
    }
  }
  return newcomers;
}
