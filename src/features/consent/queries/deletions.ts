import { pushTo } from '../../../core/collections.js';
import type { RowWrite, Value } from '../../../store/database.js';
import type { Transaction } from '../../../store/transaction.js';

/** Rows that observers find to be void, deleted before the commit. */
export class Deletions {
  private readonly rows = new Map<RowWrite, Value[][]>();

  add(statement: RowWrite, row: Value[]): void {
    pushTo(this.rows, statement, row);
  }

  async write(tx: Transaction): Promise<void> {
    for (const [statement, rows] of this.rows) await tx.db.write(statement, rows);
  }
}
