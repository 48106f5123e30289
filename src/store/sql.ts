export type Value = string | number | Uint8Array | null;
export type ColumnType = 'int' | 'text' | 'bytes';
export type DatabaseKind = 'sqlite' | 'postgres';

/** A list that is bound as one parameter. */
export class ListParam {
  private text: string | undefined;

  constructor(
    readonly type: ColumnType,
    readonly values: readonly Value[],
  ) {}

  /** Made once, however many statements take the list. */
  get json(): string {
    this.text ??= JSON.stringify(this.values);
    return this.text;
  }
}

export type Param = Value | ListParam;
type Part = Param | Sql | Readonly<Record<DatabaseKind, Sql>>;

/** A statement, or a piece of one. Values are bound, and never become part of the text. */
export class Sql {
  constructor(
    private readonly texts: readonly string[],
    private readonly parts: readonly Part[],
  ) {}

  /** Returns the text for one database. `bind` takes each parameter in order, and returns its placeholder. */
  render(kind: DatabaseKind, bind: (param: Param) => string): string {
    let text = this.texts[0] as string;
    for (const [index, part] of this.parts.entries()) {
      text += isParam(part) ? bind(part) : (part instanceof Sql ? part : part[kind]).render(kind, bind);
      text += this.texts[index + 1];
    }
    return text;
  }
}

function isParam(part: Part): part is Param {
  return typeof part !== 'object' || part === null || part instanceof ListParam || part instanceof Uint8Array;
}

export function sql(texts: readonly string[], ...parts: Part[]): Sql {
  return new Sql(texts, parts);
}

/** For names and constants of our own. Each different text is prepared and kept, so never for a value. */
export function raw(text: string | number): Sql {
  return new Sql([String(text)], []);
}

/** Where the two databases need different texts. */
function byDatabase(texts: Record<DatabaseKind, Sql>): Sql {
  return sql`${texts}`;
}

export function join(pieces: Sql[], separator: string): Sql {
  return new Sql(['', ...pieces.map((_, index) => (index < pieces.length - 1 ? separator : ''))], pieces);
}

export const NOTHING = sql``;

/** For a filter that may be left out. */
export const andEquals = (column: string, value: Value | undefined): Sql =>
  value === undefined ? NOTHING : sql`AND ${raw(column)} = ${value}`;

const isIn = (list: ListParam): Sql =>
  byDatabase({ sqlite: sql`IN (SELECT value FROM json_each(${list}))`, postgres: sql`= ANY(${list})` });

/** As in `WHERE id ${inInts(ids)}`. */
export const inInts = (values: readonly number[]): Sql => isIn(new ListParam('int', values));
export const inTexts = (values: readonly string[]): Sql => isIn(new ListParam('text', values));

const asTable = (list: ListParam): Sql =>
  byDatabase({ sqlite: sql`json_each(${list}) AS list`, postgres: sql`unnest(${list}) AS list(value)` });

/** The values as the table `list(value)`. */
export const listOfInts = (values: readonly number[]): Sql => asTable(new ListParam('int', values));
export const listOfTexts = (values: readonly string[]): Sql => asTable(new ListParam('text', values));

/** Follows `FROM`: the rows of a table that have these ids, in no promised order. The ids must differ. */
export function rowsWithIds(table: string, ids: ListParam): Sql {
  return byDatabase({
    // For `IN`, SQLite would first build an index of the list.
    sqlite: sql`json_each(${ids}) AS list CROSS JOIN ${raw(`${table} ON ${table}.id`)} = list.value`,
    postgres: sql`${raw(table)} WHERE id = ANY(${ids})`,
  });
}

// SQLite has one writer, and needs no locks.
export const FOR_UPDATE = byDatabase({ sqlite: NOTHING, postgres: sql`FOR UPDATE` });
export const FOR_SHARE = byDatabase({ sqlite: NOTHING, postgres: sql`FOR SHARE` });

export const GREATEST = byDatabase({ sqlite: sql`MAX`, postgres: sql`GREATEST` });
export const LEAST = byDatabase({ sqlite: sql`MIN`, postgres: sql`LEAST` });

/** SQLite then refuses the statement, rather than scan, if the index cannot serve it. */
export function indexedBy(index: string): Sql {
  return byDatabase({ sqlite: raw(`INDEXED BY ${index}`), postgres: NOTHING });
}
