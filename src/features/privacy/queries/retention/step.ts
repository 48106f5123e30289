import { LONG_RUNNING, type Procedure, procedure } from '../../../../store/procedure.js';
import type { Transaction } from '../../../../store/transaction.js';

/** Where a pass over one table has got to. */
export type Cursor = (string | number)[];

/** About 5 ms of a pass. It takes null to begin, and returns null when the pass is over. */
export type Step = Procedure<Cursor | null, Cursor | null>;

/** `cutoffMs` is the time before which `retention` has run out. */
export function step<At extends Cursor>(
  start: At,
  run: (tx: Transaction, at: At, cutoffMs: number) => Promise<At | null>,
): Step {
  return procedure<Cursor | null, Cursor | null>(
    (tx, at) => run(tx, (at ?? start) as At, tx.nowMs - tx.settings.retentionMs),
    LONG_RUNNING,
  );
}

export const ROWS_DELETED = 500;
