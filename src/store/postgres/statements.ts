import { conflictClause, type RowWrite, splitColumns, type Value } from '../database.js';
import { ListParam, type Sql } from '../sql.js';
import { encodeArray, SQL_TYPES } from './arrays.js';

// Binds values to statements in the way that PostgreSQL takes them.

type Rows = readonly (readonly Value[])[];

export interface Statement {
  text: string;
  /** Whether it writes or locks, which takes a transaction id. */
  needsId: boolean;
}

export interface BulkWrite extends Statement {
  /** The values for each time that the statement must run. */
  bind(rows: Rows): Buffer[][];
}

const WRITES_OR_LOCKS = /\b(INSERT|UPDATE|DELETE|FOR SHARE|nextval)\b/;

export function bindQuery(query: Sql): [Statement, values: unknown[]] {
  const values: unknown[] = [];
  const text = query.render('postgres', (param) => {
    if (param instanceof ListParam)
      return `$${values.push(encodeArray(param.type, param.values))}::${SQL_TYPES[param.type].name}[]`;
    // Left to itself, the server would take the value in `$1 - 1` for 32 bits.
    return typeof param === 'number' ? `$${values.push(Math.round(param))}::bigint` : `$${values.push(param)}`;
  });
  return [{ text, needsId: WRITES_OR_LOCKS.test(text) }, values];
}

/** One statement for any number of rows: each column travels as an array. */
export function translateWrite(write: RowWrite): BulkWrite {
  const names = Object.keys(write.columns);
  const types = Object.values(write.columns);
  // In a select list the arrays are read in step, without the copy that a FROM clause would make.
  const given = `SELECT ${types.map((type, index) => `unnest($${index + 1}::${SQL_TYPES[type].name}[]) AS ${names[index]}`)}`;
  const key = keyOf(write).map((name) => names.indexOf(name));
  const columnsOf = (rows: Rows): Buffer[] =>
    types.map((type, index) =>
      encodeArray(
        type,
        rows.map((row) => row[index] ?? null),
      ),
    );
  return { text: sqlOf(write, given), needsId: true, bind: (rows) => roundsOf(rows, key).map(columnsOf) };
}

function sqlOf(write: RowWrite, given: string): string {
  const [values, key] = splitColumns(write);
  const { table } = write;
  if (write.kind === 'insert') {
    const rows = write.idsFrom ? `(${values}, id) ${given}, nextval('${write.idsFrom}_ids')` : `(${values}) ${given}`;
    return `INSERT INTO ${table} ${rows} ${conflictClause(write, 'postgres')}`;
  }
  // With a plain `=`, a plan made while the table was small would walk the whole table for ever after.
  const matches = key.map((name) => `${table}.${name} = ANY(ARRAY[given.${name}])`).join(' AND ');
  if (write.kind === 'delete') return `DELETE FROM ${table} USING (${given}) AS given WHERE ${matches}`;
  return `UPDATE ${table} SET ${values.map((name) => `${name} = ${write.newValue?.(`given.${name}`) ?? `given.${name}`}`)} FROM (${given}) AS given WHERE ${matches}`;
}

/** The columns that name the row to be changed. None, where rows are only added. */
function keyOf(write: RowWrite): string[] {
  if (write.kind !== 'insert') return splitColumns(write)[1];
  return /^ON CONFLICT \((.+?)\)\s+DO UPDATE/.exec(conflictClause(write, 'postgres'))?.[1]?.split(/,\s*/) ?? [];
}

/** A statement may change a row only once, so a key that comes again goes into the next round. */
function roundsOf(rows: Rows, key: number[]): Rows[] {
  if (key.length === 0) return [rows];
  const rounds: (readonly Value[])[][] = [];
  const seen = new Map<unknown, number>();
  for (const row of rows) {
    const name = key.length === 1 ? row[key[0] as number] : key.map((index) => row[index]).join('\0');
    const round = seen.get(name) ?? 0;
    seen.set(name, round + 1);
    if (!rounds[round]?.push(row)) rounds.push([row]);
  }
  return rounds;
}
