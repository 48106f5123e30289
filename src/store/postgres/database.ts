import type pg from 'pg';
import { CommitInDoubt, type Database, lowestNewId, type RowWrite, type Value } from '../database.js';
import { raw, type Sql, sql } from '../sql.js';
import type { Broadcasts } from './broadcasts.js';
import { Connection } from './connection.js';
import { ConnectionLost, isDamage, isOutage, isTransient } from './errors.js';
import { wasCommitted } from './lost-commit.js';
import { type BulkWrite, bindQuery, type Statement, translateWrite } from './statements.js';

/** A plan that suited a small table is not kept for long once it has grown. */
const REPLAN_EVERY_MS = 2000;

const SHORTEST_JUMP = 10_000;

/** After this many tries in a row, it is more likely behind slow commits than in a deadlock, and waits like any other. */
const TRIES_GIVING_WAY = 3;

const fixed = (text: string): Statement => ({ text, needsId: false });
const BEGIN = fixed('BEGIN READ WRITE');
const GIVE_WAY = fixed(`SET LOCAL lock_timeout = '25ms'`);
const COMMIT = fixed('COMMIT');
const REPLAN = fixed('DISCARD PLANS');
const TRANSACTION_ID = fixed('SELECT pg_current_xact_id() AS id');
const NOTIFY = fixed('SELECT pg_notify($1, $2)');

/** Statements are pipelined: only one whose result is needed waits for the server. */
export class PostgresDatabase implements Database {
  readonly kind = 'postgres';
  readonly shared = true;
  writes = 0;
  private readonly bulkWrites = new WeakMap<RowWrite, BulkWrite>();
  private readonly names = new Map<string, string>();
  private readonly advanced = new Set<string>();
  private plannedAtMs = performance.now();
  private rollbacksInARow = 0;
  /** The first error of the open transaction. Those after it only say that it has failed. */
  private failure: Error | undefined;
  /** Whether the server has been heard from in the open transaction. */
  private hasAnswered = false;
  private transactionId: Promise<string | undefined> | undefined;

  constructor(
    private readonly url: string,
    private connection: Connection,
    private readonly broadcasts: Broadcasts,
    private readonly givesWay = false,
  ) {}

  async begin(): Promise<void> {
    await this.connect();
    this.failure = undefined;
    this.hasAnswered = false;
    this.transactionId = undefined;
    this.post(BEGIN);
    if (this.givesWay && this.rollbacksInARow < TRIES_GIVING_WAY) this.post(GIVE_WAY);
    if (performance.now() < this.plannedAtMs + REPLAN_EVERY_MS) return;
    this.plannedAtMs = performance.now();
    this.post(REPLAN);
  }

  async commit(broadcast: readonly object[]): Promise<void> {
    await this.sendCommit(broadcast);
    this.rollbacksInARow = 0;
  }

  private async sendCommit(broadcast: readonly object[]): Promise<void> {
    // Known before the commit leaves, or it could be lost along with the reply.
    const transactionId = await this.transactionId;
    if (this.failure) throw this.failure;
    // Nothing depends on the end of a transaction that has only read.
    if (transactionId === undefined && broadcast.length === 0 && this.hasAnswered) return this.post(COMMIT);
    const { serverLife } = this.connection;
    for (const payload of this.broadcasts.payloadsOf(broadcast)) this.post(NOTIFY, [this.broadcasts.channel, payload]);
    try {
      await this.send(COMMIT);
    } catch (error) {
      if (!(error instanceof ConnectionLost) || transactionId === undefined) throw error;
      if (!(await wasCommitted({ transactionId, serverLife }, () => this.connect()))) throw error;
    }
  }

  async rollback(): Promise<void> {
    this.rollbacksInARow += 1;
    await this.connection.query({ text: 'ROLLBACK' }).catch(() => this.connection.close());
  }

  async all<Row>(query: Sql): Promise<Row[]> {
    return (await this.send(...bindQuery(query))).rows;
  }

  async tuples<Row extends unknown[]>(query: Sql): Promise<Row[]> {
    return (await this.send(...bindQuery(query), 'array')).rows;
  }

  async run(query: Sql): Promise<number> {
    const changes = (await this.send(...bindQuery(query))).rowCount ?? 0;
    if (changes > 0) this.writes += 1;
    return changes;
  }

  async write(write: RowWrite, rows: readonly (readonly Value[])[]): Promise<void> {
    if (rows.length === 0) return;
    const statement = this.bulkWrites.get(write) ?? translateWrite(write);
    this.bulkWrites.set(write, statement);
    this.writes += 1;
    for (const values of statement.bind(rows)) this.post(statement, values);
  }

  async nextIds(sequence: string, count: number): Promise<number[]> {
    if (count === 0) return [];
    const name = raw(`'${sequence}_ids'`);
    if (!this.advanced.has(sequence)) await this.advance(sequence, name);
    const ids = sql`SELECT json_agg(nextval(${name})) FROM generate_series(1, ${count})`;
    return (await this.tuples<[number[]]>(ids))[0]?.[0] as number[];
  }

  /**
   * Once for each connection, since the server may have been restored or replaced in between. Other nodes may be
   * drawing ids meanwhile, so the jump is made only if it is far longer than what they can draw.
   */
  private async advance(sequence: string, name: Sql): Promise<void> {
    const lowestId = lowestNewId(await this.clockMs());
    await this.tuples(sql`SELECT pg_advisory_xact_lock(${name}::regclass::oid::bigint)`);
    await this.tuples(sql`SELECT setval(${name}, ${lowestId}) WHERE nextval(${name}) < ${lowestId - SHORTEST_JUMP}`);
    this.advanced.add(sequence);
  }

  async clockMs(): Promise<number> {
    const now = sql`SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)`;
    return (await this.tuples<[number]>(now))[0]?.[0] as number;
  }

  isOutage(error: unknown): boolean {
    return error instanceof CommitInDoubt || isOutage(error);
  }

  isDamage(error: unknown): boolean {
    return isDamage(error);
  }

  isTransient(error: unknown): boolean {
    return isTransient(error);
  }

  listen(hear: (broadcast: object[]) => void, missed: () => void): void {
    Object.assign(this.broadcasts, { hear, missed });
  }

  async another({ givesWay }: { givesWay: boolean }): Promise<Database> {
    return new PostgresDatabase(this.url, await Connection.open(this.url), this.broadcasts, givesWay);
  }

  async close(): Promise<void> {
    this.broadcasts.close();
    this.connection.close();
  }

  private async connect(): Promise<Connection> {
    if (this.connection.isOpen) return this.connection;
    this.connection = await Connection.open(this.url);
    this.advanced.clear();
    return this.connection;
  }

  /** If it fails, so does the next statement that is waited for, or the commit. */
  private post(statement: Statement, values?: unknown[]): void {
    this.send(statement, values).catch(() => {});
  }

  private async send({ text, needsId }: Statement, values?: unknown[], rowMode?: 'array'): Promise<pg.QueryResult> {
    if (needsId) {
      this.transactionId ??= this.send(TRANSACTION_ID).then(
        ({ rows }) => rows[0].id,
        () => undefined,
      );
    }
    const name = this.names.get(text) ?? `s${this.names.size}`;
    this.names.set(text, name);
    const result = await this.connection.query({ name, text, values, rowMode }).catch((error: Error) => {
      this.failure ??= error;
    });
    // Even with a result: the server answers the COMMIT of a failed transaction by rolling back, without an error.
    if (this.failure) throw this.failure;
    this.hasAnswered = true;
    return result as pg.QueryResult;
  }
}
