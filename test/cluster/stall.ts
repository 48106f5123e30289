import { expect } from 'vitest';
import { query } from '../support/postgres.js';

export function untilWaiting({ config }, event) {
  const waiting = `SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = '${event}'`;
  return expect.poll(() => query(config.store, waiting)).toHaveLength(1);
}

/** Holds up the first transaction that inserts such a row. Unlike a lock, this has no short time limit. */
export async function stall({ config }, table, { when = 'true', atCommit = false } = {}) {
  await query(
    config.store,
    `CREATE SEQUENCE released; CREATE SEQUENCE arrivals;
    CREATE FUNCTION stall() RETURNS trigger AS $$ BEGIN
      IF nextval('arrivals') > 1 THEN RETURN NEW; END IF;
      WHILE NOT (SELECT is_called FROM released) LOOP PERFORM pg_sleep(0.01); END LOOP; RETURN NEW;
    END $$ LANGUAGE plpgsql;
    CREATE ${atCommit ? 'CONSTRAINT TRIGGER stall AFTER' : 'TRIGGER stall BEFORE'} INSERT ON ${table}
      ${atCommit ? 'INITIALLY DEFERRED' : ''} FOR EACH ROW WHEN (${when}) EXECUTE FUNCTION stall()`,
  );
  return {
    reached: () => untilWaiting({ config }, 'PgSleep'),
    release: () => query(config.store, `SELECT nextval('released')`),
  };
}
