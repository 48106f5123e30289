import type { Database, RowWrite } from './database.js';
import { type ColumnType, type ListParam, raw, rowsWithIds, type Sql, sql, type Value } from './sql.js';

type Column<Item> = [type: ColumnType, valueOf: (item: Item) => Value];

export type WriteRows<Item> = (db: Database, items: readonly Item[]) => Promise<void>;

/** The one definition of a table's row. Its selects, inserts and updates are made from this. */
export class StoreTable<Item, Name extends string> {
  readonly names: Name[];
  private readonly selected: Sql;
  /** Each column's place in a selected tuple. */
  readonly at: Record<Name, number>;

  constructor(
    private readonly table: string,
    private readonly columns: Record<Name, Column<Item>>,
  ) {
    this.names = Object.keys(columns) as Name[];
    this.selected = raw(this.names.map((name) => `${table}.${name}`).join(', '));
    this.at = Object.fromEntries(this.names.map((name, index) => [name, index])) as Record<Name, number>;
  }

  /** Whole rows, in no promised order. */
  selectByIds(db: Database, ids: ListParam): Promise<Value[][]> {
    return db.tuples<Value[]>(sql`SELECT ${this.selected} FROM ${rowsWithIds(this.table, ids)}`);
  }

  /** For an update, the last column is the key. */
  writer(kind: 'insert' | 'update', names: readonly Name[] = this.names): WriteRows<Item> {
    const columns = Object.fromEntries(names.map((name) => [name, this.columns[name][0]]));
    const statement: RowWrite = { kind, table: this.table, columns };
    const getters = names.map((name) => this.columns[name][1]);
    return (db, items) =>
      db.write(
        statement,
        items.map((item) => getters.map((get) => get(item))),
      );
  }
}

/** Lets the item's type be given while the columns' names are inferred. */
export const tableOf =
  <Item>(table: string) =>
  <Name extends string>(columns: Record<Name, Column<Item>>): StoreTable<Item, Name> =>
    new StoreTable(table, columns);
