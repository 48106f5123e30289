import type { StreamKey } from '../../core/scheduler/parts.js';
import type { Database } from '../database.js';
import { inInts, type Sql, sql } from '../sql.js';

export interface StreamRecord extends StreamKey {
  /** 0 for messages outside campaigns. */
  campaign: number;
  /** A campaign has a stream for each time zone, so that a closed send window stops a whole stream and no row is touched. */
  timeZone: string;
  /** Single utility templates are kept apart from marketing, and urgent messages that were retried by filter from new ones. */
  kind?: '' | 'utility' | 'retried';
}

/** From one transaction to the next. */
const MAX_KEPT = 100_000;
const STREAM_COLUMNS = sql`streams.id, tenant, number, lane, campaign, time_zone AS "timeZone", kind`;

/** Streams change only when their tenant is deleted, so they are cached. */
export class Streams {
  private readonly byId = new Map<number, StreamRecord>();
  /** Those outside campaigns, by tenant and number. */
  private readonly byName = new Map<string, Map<string, StreamRecord[]>>();
  /** They are forgotten before the next transaction. */
  isOutdated = false;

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
  async select(db: Database, clause: Sql): Promise<StreamRecord[]> {
    const streams = await db.all<StreamRecord>(sql`SELECT ${STREAM_COLUMNS} FROM streams ${clause}`);
    for (const stream of streams) this.byId.set(stream.id, stream);
    return streams;
  }

  cached({ tenant, number, lane, campaign, kind = '' }: Omit<StreamRecord, 'id'>): StreamRecord | undefined {
    const streams = campaign === 0 ? this.byName.get(tenant)?.get(number) : undefined;
    return streams?.find((each) => each.lane === lane && each.kind === kind);
  }

  async ensure(db: Database, name: Omit<StreamRecord, 'id'>): Promise<StreamRecord> {
    const { tenant, number, lane, campaign, timeZone, kind = '' } = name;
    const named = sql`WHERE tenant = ${tenant} AND number = ${number} AND lane = ${lane} AND campaign = ${campaign}
      AND time_zone = ${timeZone} AND kind = ${kind}`;
    const find = async (): Promise<StreamRecord | undefined> => (await this.select(db, named))[0];
    const cached = this.cached(name);
    if (cached) return cached;
    let stream = await find();
    if (!stream) {
      const [id = 0] = await db.nextIds('streams', 1);
      await db.run(sql`INSERT INTO streams VALUES (${id}, ${tenant}, ${number}, ${lane}, ${campaign}, ${timeZone}, ${kind})
        ON CONFLICT DO NOTHING`);
      stream = (await find()) as StreamRecord;
    }
    // Another step may have cached it meanwhile.
    if (campaign === 0 && !this.cached(name)) {
      const byNumber = this.byName.get(tenant) ?? new Map<string, StreamRecord[]>();
      this.byName.set(tenant, byNumber.set(number, [...(byNumber.get(number) ?? []), stream]));
    }
    return stream;
  }

  /** After a rollback, since a cached stream may have been undone. */
  forget(): void {
    this.byId.clear();
    this.byName.clear();
    this.isOutdated = false;
  }

  /** Between transactions. */
  trim(): void {
    if (this.isOutdated || this.byId.size > MAX_KEPT) this.forget();
  }
}
