import { FairlaneError } from '../../core/refusal.js';
import { type ChunkedCopy, COUNTER_OPTIONS, type Dialect, type MigrationStep } from './dialect.js';
import { format1 } from './format-1.js';
import { format2 } from './format-2/index.js';

const ROWS_PER_COMMIT = 20_000;

const format1Extras = ({ sequence, onPostgres }: Dialect): string =>
  ['messages', 'streams', 'campaigns', 'outbox'].map(sequence).join('') +
  onPostgres(`ALTER TABLE counts SET (${COUNTER_OPTIONS});`);

/** Format N is reached by running the first N of these. A released one is never edited. */
const FORMATS: MigrationStep[][] = [[(dialect) => format1(dialect) + format1Extras(dialect)], format2];

export const STORE_FORMAT = FORMATS.length;

/** A connection that no other node migrates through at the same time. */
export interface MigrationTarget {
  dialect: Dialect;
  /** Runs the statements as one transaction. */
  commit(statements: string): Promise<void>;
  /** The first column of the first row. */
  value(query: string): Promise<unknown>;
}

export type ShowProgress = (progress: { format: number; table: string; copied: number; total: number }) => void;

const setMeta = (name: string, value: number): string =>
  `INSERT INTO meta VALUES ('${name}', '${value}') ON CONFLICT (name) DO UPDATE SET value = excluded.value;`;

/**
 * Brings a store up to date. Its format is raised with the first step, so that an older fairlane refuses a store that is
 * half done, and `next_step` says where to go on after a crash.
 */
export async function migrate(target: MigrationTarget, showProgress: ShowProgress = () => {}): Promise<void> {
  await target.commit('CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value TEXT NOT NULL)');
  const meta = (name: string): Promise<unknown> => target.value(`SELECT value FROM meta WHERE name = '${name}'`);
  const found = Number((await meta('format')) ?? 0);
  const nextStep = Number((await meta('next_step')) ?? Infinity);
  if (found > STORE_FORMAT) {
    const message = `The store has format ${found}, and this fairlane reads up to ${STORE_FORMAT}. Upgrade fairlane.`;
    throw new FairlaneError('unavailable', message);
  }

  for (let format = Math.max(1, found); format <= STORE_FORMAT; format++) {
    const steps = FORMATS[format - 1] as MigrationStep[];
    let pending = '';
    for (let index = format === found ? nextStep : 0; index < steps.length; index++) {
      const step = (steps[index] as MigrationStep)(target.dialect);
      if (typeof step === 'string') {
        pending += `${step};`;
        continue;
      }
      await target.commit(pending + setMeta('format', format) + setMeta('next_step', index));
      await copyInChunks(target, step, (copied, total) => showProgress({ format, table: step.from, copied, total }));
      pending = ';';
    }
    if (pending)
      await target.commit(`${pending} ${setMeta('format', format)} DELETE FROM meta WHERE name = 'next_step'`);
  }
}

async function copyInChunks(
  target: MigrationTarget,
  { from, copy }: ChunkedCopy,
  showProgress: (copied: number, total: number) => void,
): Promise<void> {
  const total = Number(await target.value(`SELECT COUNT(*) FROM ${from}`));
  for (let copied = 0, afterId = 0; copied < total; copied += ROWS_PER_COMMIT) {
    const chunk = `SELECT id FROM ${from} WHERE id > ${afterId} ORDER BY id LIMIT ${ROWS_PER_COMMIT}`;
    const lastId = Number(await target.value(`SELECT MAX(id) FROM (${chunk}) AS chunk`));
    const rows = `id > ${afterId} AND id <= ${lastId}`;
    await target.commit(`${copy(rows)}; DELETE FROM ${from} WHERE ${rows}`);
    afterId = lastId;
    showProgress(Math.min(total, copied + ROWS_PER_COMMIT), total);
  }
}
