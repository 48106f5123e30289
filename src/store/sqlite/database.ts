import type Sqlite from 'better-sqlite3';
import { conflictClause, type Database, lowestNewId, type RowWrite, splitColumns, type Value } from '../database.js';
import { ListParam, type Sql, sql } from '../sql.js';

type Statement = Sqlite.Statement<unknown[]>;

/** One statement for this many rows opens the table and its indexes once. */
const ROWS_PER_INSERT = 16;
/** Ahead of need, so that few commits write the page of the sequences. */
const IDS_RESERVED = 1000;

function sqlOf(write: RowWrite, rows: number): string {
  const [values, key] = splitColumns(write);
  const matches = key.map((name) => `${name} = ?`).join(' AND ');
  if (write.kind === 'update')
    return `UPDATE ${write.table} SET ${values.map((name) => `${name} = ${write.newValue?.('?') ?? '?'}`)} WHERE ${matches}`;
  if (write.kind === 'delete') return `DELETE FROM ${write.table} WHERE ${matches}`;
  if (write.idsFrom) values.push('id');
  const marks = Array(rows).fill(`(${values.map(() => '?')})`);
  // Any failure rolls the transaction back, so SQLite need keep no journal to undo the one statement.
  return `INSERT OR FAIL INTO ${write.table} (${values}) VALUES ${marks} ${conflictClause(write, 'sqlite')}`;
}

/** Synchronous underneath, which is why the store has a thread of its own. */
export class SqliteDatabase implements Database {
  readonly kind = 'sqlite';
  readonly shared = false;
  writes = 0;
  private readonly statements = new Map<string, Statement>();
  private readonly rowWrites = new WeakMap<RowWrite, [one: Statement, many: Statement]>();
  private readonly lowestId = lowestNewId(Date.now());
  private readonly lastIds: Map<string, number>;
  private readonly reservedIds = new Map<string, number>();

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
    this.reservedIds.clear();
    if (this.connection.inTransaction) this.prepared('ROLLBACK').run();
  }

  async all<Row>(query: Sql): Promise<Row[]> {
    const [statement, values] = this.bind(query);
    return statement.raw(false).all(...values) as Row[];
  }

  async tuples<Row extends unknown[]>(query: Sql): Promise<Row[]> {
    const [statement, values] = this.bind(query);
    return statement.raw().all(...values) as Row[];
  }

  async run(query: Sql): Promise<number> {
    const [statement, values] = this.bind(query);
    const { changes } = statement.run(...values);
    if (changes > 0) this.writes += 1;
    return changes;
  }

  async write(statement: RowWrite, given: readonly (readonly Value[])[]): Promise<void> {
    if (given.length === 0) return;
    const ids =
      statement.kind === 'insert' && statement.idsFrom && (await this.nextIds(statement.idsFrom, given.length));
    const rows = ids ? given.map((row, index) => [...row, ids[index] as number]) : given;
    const [one, many] = this.rowWrites.get(statement) ?? this.prepareWrite(statement);
    this.writes += 1;
    const values: Value[] = [];
    let next = 0;
    while (statement.kind === 'insert' && next + ROWS_PER_INSERT <= rows.length) {
      let place = 0;
      for (const end = next + ROWS_PER_INSERT; next < end; next++)
        for (const value of rows[next] as Value[]) values[place++] = value;
      many.run(...values);
    }
    for (const row of rows.slice(next)) one.run(...row);
  }

  async nextIds(sequence: string, count: number): Promise<number[]> {
    if (count === 0) return [];
    const last = Math.max(this.lastIds.get(sequence) ?? 0, this.lowestId);
    this.lastIds.set(sequence, last + count);
    if (last + count > (this.reservedIds.get(sequence) ?? 0)) {
      await this.run(sql`REPLACE INTO sequences VALUES (${sequence}, ${last + count + IDS_RESERVED})`);
      this.reservedIds.set(sequence, last + count + IDS_RESERVED);
    }
    return Array.from({ length: count }, (_, index) => last + 1 + index);
  }

  async clockMs(ownMs: number): Promise<number> {
    return ownMs;
  }

  isOutage(error: unknown): boolean {
    return /^SQLITE_(FULL|IOERR|BUSY|READONLY|CANTOPEN|NOMEM)/.test((error as { code?: string }).code ?? '');
  }

  isDamage(error: unknown): boolean {
    return /^SQLITE_(CORRUPT|NOTADB)/.test((error as { code?: string }).code ?? '');
  }

  isTransient(): boolean {
    return false;
  }

  /** There are no other nodes. */
  listen(): void {}

  async close(): Promise<void> {
    this.closeFiles();
  }

  private bind(query: Sql): [Statement, unknown[]] {
    const values: unknown[] = [];
    const text = query.render(this.kind, (param) => {
      values.push(param instanceof ListParam ? param.json : param);
      return '?';
    });
    return [this.prepared(text), values];
  }

  private prepared(text: string): Statement {
    let statement = this.statements.get(text);
    if (!statement) {
      statement = this.connection.prepare(text);
      this.statements.set(text, statement);
    }
    return statement;
  }

  private prepareWrite(write: RowWrite): [Statement, Statement] {
    const both: [Statement, Statement] = [this.prepared(sqlOf(write, 1)), this.prepared(sqlOf(write, ROWS_PER_INSERT))];
    this.rowWrites.set(write, both);
    return both;
  }
}
