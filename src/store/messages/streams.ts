import type { StreamKey } from '../../core/scheduler/parts.js';
import type { Database } from '../database.js';
import { inInts, type Sql, sql } from '../sql.js';

export interface StreamRecord extends StreamKey {
  /** 0 for messages outside campaigns. */
  campaign: number;
  /** A campaign has a stream for each time zone, so that a closed send window stops a whole stream and no row is touched. */
  timeZone: string;
  /** A tenant's single utility templates have a stream of their own, so that they do not wait behind its marketing. */
  kind?: '' | 'utility';
}

const STREAM_COLUMNS = sql`streams.id, tenant, number, lane, campaign, time_zone AS "timeZone", kind`;

/** Streams change only when their tenant is deleted, so they are cached. */
export class Streams {
  private readonly byId = new Map<number, StreamRecord>();
  private readonly byName = new Map<string, StreamRecord>();

  /** `kept` is how many may stay from one transaction to the next. */
  constructor(private readonly kept = 100_000) {}

  /** For an id that has been through `load` or `ensure` in this transaction. */
  get(id: number): StreamRecord {
    return this.byId.get(id) as StreamRecord;
  }

  has(id: number): boolean {
    return this.byId.has(id);
  }

  async load(db: Database, ids: number[]): Promise<void> {
    const missing = ids.filter((id) => !this.byId.has(id));
    if (missing.length > 0) await this.select(db, sql`WHERE id ${inInts([...new Set(missing)])}`);
  }

  /** `clause` follows `FROM streams`. */
  async select(db: Database, clause: Sql | string, ...params: (string | number | string[] | number[])[]) {
    const streams = await db.all<StreamRecord>(
      typeof clause === 'string'
        ? `SELECT ${STREAM_COLUMNS.render('sqlite', String)} FROM streams ${clause}`
        : sql`SELECT ${STREAM_COLUMNS} FROM streams ${clause}`,
      ...params,
    );
    for (const stream of streams) this.byId.set(stream.id, stream);
    return streams;
  }

  cached(name: Omit<StreamRecord, 'id'>): StreamRecord | undefined {
    return this.byName.get(keyOf(name));
  }

  async ensure(db: Database, name: Omit<StreamRecord, 'id'>): Promise<StreamRecord> {
    const { tenant, number, lane, campaign, timeZone, kind = '' } = name;
    const named = sql`WHERE tenant = ${tenant} AND number = ${number} AND lane = ${lane} AND campaign = ${campaign}
      AND time_zone = ${timeZone} AND kind = ${kind}`;
    const find = async (): Promise<StreamRecord | undefined> => (await this.select(db, named))[0];
    let stream = this.cached(name) ?? (await find());
    if (!stream) {
      const [id = 0] = await db.nextIds('streams', 1);
      await db.run(sql`INSERT INTO streams VALUES (${id}, ${tenant}, ${number}, ${lane}, ${campaign}, ${timeZone}, ${kind})
        ON CONFLICT DO NOTHING`);
      stream = (await find()) as StreamRecord;
    }
    this.byName.set(keyOf(name), stream);
    return stream;
  }

  /** After a rollback, since a cached stream may have been undone. */
  forget(): void {
    this.byId.clear();
    this.byName.clear();
  }

  /** Between transactions. */
  trim(): void {
    if (this.byId.size > this.kept) this.forget();
  }
}

function keyOf({ tenant, number, lane, campaign, timeZone, kind = '' }: Omit<StreamRecord, 'id'>): string {
  return `${tenant}\n${number}\n${lane}\n${campaign}\n${timeZone}\n${kind}`;
}
