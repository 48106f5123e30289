import type Sqlite from 'better-sqlite3';
import type { Database, Param, RowWrite, Sequence, Value } from '../database.js';

type Statement = Sqlite.Statement<unknown[]>;

function translate(sql: string): string {
  return sql
    .replaceAll(/IN :(ints|texts)/g, 'IN (SELECT value FROM json_each(?))')
    .replaceAll(/FROM :(ints|texts)/g, 'FROM json_each(?) AS list')
    .replaceAll(/FOR (UPDATE|SHARE)/g, '')
    .replaceAll('GREATEST(', 'MAX(');
}

/** One statement for this many rows opens the table and its indexes once. */
const ROWS_PER_INSERT = 16;

function sqlOf(statement: RowWrite, rows: number): string {
  const names = Object.keys(statement.columns);
  if (statement.kind === 'insert') {
    const conflict = statement.onConflict ? `ON CONFLICT ${statement.onConflict}` : '';
    const values = Array(rows).fill(`(${names.map(() => '?')})`);
    // Any failure rolls the transaction back, so SQLite need keep no journal to undo the one statement.
    return `INSERT OR FAIL INTO ${statement.table} (${names}) VALUES ${values} ${conflict}`;
  }
  return `UPDATE ${statement.table} SET ${names.slice(0, -1).map((name) => `${name} = ?`)} WHERE ${names.at(-1)} = ?`;
}

const bind = (params: Param[]): unknown[] =>
  params.map((param) => (Array.isArray(param) ? JSON.stringify(param) : param));

/** Synchronous underneath, which is why the store has a thread of its own. */
export class SqliteDatabase implements Database {
  readonly shared = false;
  writes = 0;
  private readonly statements = new Map<string, Statement>();
  private readonly rowWrites = new WeakMap<RowWrite, [one: Statement, many: Statement]>();
  private readonly lastIds: Map<string, number>;

  constructor(
    private readonly connection: Sqlite.Database,
    private readonly closeFiles: () => void,
  ) {
    this.lastIds = new Map(connection.prepare<[], [string, number]>('SELECT name, last FROM sequences').raw().all());
  }

  async begin(): Promise<void> {
    this.prepared('BEGIN').run();
  }

  async commit(): Promise<void> {
    this.prepared('COMMIT').run();
  }

  async rollback(): Promise<void> {
    if (this.connection.inTransaction) this.prepared('ROLLBACK').run();
  }

  async all<Row>(sql: string, ...params: Param[]): Promise<Row[]> {
    return this.prepared(sql)
      .raw(false)
      .all(...bind(params)) as Row[];
  }

  async tuples<Row extends unknown[]>(sql: string, ...params: Param[]): Promise<Row[]> {
    return this.prepared(sql)
      .raw()
      .all(...bind(params)) as Row[];
  }

  async run(sql: string, ...params: Param[]): Promise<number> {
    const { changes } = this.prepared(sql).run(...bind(params));
    if (changes > 0) this.writes += 1;
    return changes;
  }

  async write(statement: RowWrite, rows: readonly (readonly Value[])[]): Promise<void> {
    if (rows.length === 0) return;
    const [one, many] = this.rowWrites.get(statement) ?? this.prepareWrite(statement);
    this.writes += 1;
    let next = 0;
    while (statement.kind === 'insert' && next + ROWS_PER_INSERT <= rows.length) {
      many.run(...([] as Value[]).concat(...rows.slice(next, next + ROWS_PER_INSERT)));
      next += ROWS_PER_INSERT;
    }
    for (const row of rows.slice(next)) one.run(...row);
  }

  async nextIds(sequence: Sequence, count: number): Promise<number[]> {
    if (count === 0) return [];
    const last = this.lastIds.get(sequence) ?? 0;
    this.lastIds.set(sequence, last + count);
    await this.run('REPLACE INTO sequences VALUES (?, ?)', sequence, last + count);
    return Array.from({ length: count }, (_, index) => last + 1 + index);
  }

  async clockMs(ownMs: number): Promise<number> {
    return ownMs;
  }

  isOutage(error: unknown): boolean {
    return /^SQLITE_(FULL|IOERR|BUSY|READONLY|CANTOPEN|NOMEM)/.test((error as { code?: string }).code ?? '');
  }

  isTransient(): boolean {
    return false;
  }

  /** There are no other nodes. */
  listen(): void {}

  async close(): Promise<void> {
    this.closeFiles();
  }

  private prepared(sql: string): Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.connection.prepare(translate(sql));
      this.statements.set(sql, statement);
    }
    return statement;
  }

  private prepareWrite(write: RowWrite): [Statement, Statement] {
    const both: [Statement, Statement] = [this.prepared(sqlOf(write, 1)), this.prepared(sqlOf(write, ROWS_PER_INSERT))];
    this.rowWrites.set(write, both);
    return both;
  }
}
