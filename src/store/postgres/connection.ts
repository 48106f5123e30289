import pg from 'pg';
import { ConnectionLost, causeOf, interpret, Unreachable } from './errors.js';

const CONNECT_TIMEOUT_MS = 4000;
/** Longer than `statement_timeout`, so only a dead connection is this silent. */
const SILENCE_MS = 10_000;

const SETTINGS = {
  statement_timeout: '8s',
  // Breaks a deadlock sooner than the server would look for one. The transaction is then run again.
  lock_timeout: '300ms',
  // A node that is frozen or cut off loses its connection, and with it its locks.
  idle_in_transaction_session_timeout: '2s',
  tcp_user_timeout: '2s',
  // BEGIN is not waited for. Should it fail, what follows must not take effect by itself.
  default_transaction_read_only: 'on',
  default_transaction_isolation: 'read committed',
  // Every statement is written for an index and a join order. A queue goes from empty to millions of rows faster
  // than statistics follow, so the planner is left no other choice.
  plan_cache_mode: 'force_generic_plan',
  join_collapse_limit: '1',
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_hashjoin: 'off',
  enable_mergejoin: 'off',
  random_page_cost: '1.1',
  max_parallel_workers_per_gather: '0',
  jit: 'off',
};

const CONFIGURE = `SELECT set_config(key, value, false) FROM json_each_text($1)
  UNION ALL SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;

/** A crash resets the statistics, and a standby has its own. */
const LIFE = `SELECT COALESCE(CAST(stats_reset AS TEXT), '') AS life FROM pg_stat_bgwriter`;

export class Connection {
  isOpen = true;
  /** Changes when the server crashes or another takes its place, after which transaction ids may be given out again. */
  serverLife = '';
  private isCorked = false;

  private constructor(readonly client: pg.Client) {
    client.on('error', () => this.destroy());
    // As SQLite gives them.
    const { INT8, NUMERIC, BOOL } = pg.types.builtins;
    for (const type of [INT8, NUMERIC]) client.setTypeParser(type, Number);
    client.setTypeParser(BOOL, (text) => Number(text === 't'));
  }

  /** A `patient` connection waits for an answer however long it takes. */
  static async open(url: string, { patient = false } = {}): Promise<Connection> {
    let connection: Connection | undefined;
    try {
      const client = new pg.Client({
        connectionString: url,
        fallback_application_name: 'fairlane',
        pipeline: true,
        keepAlive: true,
        connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
        query_timeout: patient ? 0 : SILENCE_MS,
      });
      connection = new Connection(client);
      await client.connect();
      const [, { rows }] = await Promise.all([client.query(CONFIGURE, [SETTINGS]), client.query(LIFE)]);
      connection.serverLife = rows[0].life;
      return connection;
    } catch (error) {
      connection?.destroy();
      throw new Unreachable(causeOf(error as Error));
    }
  }

  /** Does not wait for earlier queries. Those that are made together leave in one packet. */
  query(query: pg.QueryConfig | pg.QueryArrayConfig): Promise<pg.QueryResult> {
    this.cork();
    return new Promise((resolve, reject) => {
      this.client.query(query, (error: Error | null, result: pg.QueryResult) => {
        if (!error) return resolve(result);
        const meaning = interpret(error);
        if (meaning instanceof ConnectionLost) this.destroy();
        reject(meaning);
      });
    });
  }

  /** Says goodbye, and does not wait for a server that may be gone. */
  close(): void {
    this.isOpen = false;
    void this.client.end();
    setImmediate(() => this.destroy());
  }

  private destroy(): void {
    this.isOpen = false;
    this.client.connection.stream.destroy();
  }

  private cork(): void {
    if (this.isCorked) return;
    const { stream } = this.client.connection;
    this.isCorked = true;
    stream.cork();
    process.nextTick(() => {
      this.isCorked = false;
      stream.uncork();
    });
  }
}
