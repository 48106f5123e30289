import type { RowWrite, Value } from '../../../store/database.js';
import type { Transaction } from '../../../store/transaction.js';

/** Rows that observers find to be void, deleted before the commit. */
export class Deletions {
  private readonly rows = new Map<RowWrite, Value[][]>();

  add(statement: RowWrite, row: Value[]): void {
    if (!this.rows.get(statement)?.push(row)) this.rows.set(statement, [row]);
  }

  async write(tx: Transaction): Promise<void> {
    for (const [statement, rows] of this.rows) await tx.db.write(statement, rows);
  }
}
