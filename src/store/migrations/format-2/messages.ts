import { COUNTER_OPTIONS, type MigrationStep, QUEUE_OPTIONS } from '../dialect.js';

const streams: MigrationStep = ({ id }) => `
  CREATE TABLE streams_2 (
    id ${id}, tenant TEXT NOT NULL, number TEXT NOT NULL, lane TEXT NOT NULL, campaign BIGINT NOT NULL,
    time_zone TEXT NOT NULL, kind TEXT NOT NULL, UNIQUE (tenant, number, lane, campaign, time_zone, kind)
  );
  INSERT INTO streams_2 SELECT id, tenant, number, lane, campaign, time_zone, '' FROM streams;
  DROP TABLE streams;
  ALTER TABLE streams_2 RENAME TO streams;
  CREATE INDEX streams_of_campaign ON streams (campaign)`;

const OLD_INDEXES = ['by_state', 'in_line', 'expiring', 'free_form', 'by_contact', 'by_provider', 'by_time', 'by_key'];

const tables: MigrationStep = ({ id, keyed, onPostgres }) => `
  ${OLD_INDEXES.map((name) => `DROP INDEX messages_${name};`).join('')}
  ALTER TABLE messages RENAME TO messages_1;
  ${onPostgres('ALTER INDEX messages_pkey RENAME TO messages_1_pkey;')}

  CREATE TABLE messages (
    id ${id}, stream BIGINT NOT NULL, cost BIGINT NOT NULL, in_batch BIGINT NOT NULL, created_at BIGINT NOT NULL,
    send_at BIGINT NOT NULL, expires_at BIGINT, lane_reason TEXT NOT NULL, category TEXT, template TEXT,
    contact TEXT NOT NULL, idempotency_key TEXT, details TEXT, content TEXT NOT NULL
  );
  CREATE INDEX messages_by_stream ON messages (stream${onPostgres(', id')});
  CREATE INDEX messages_by_contact ON messages ((id >> 12), contact);
  CREATE UNIQUE INDEX messages_by_key ON messages (idempotency_key) WHERE idempotency_key IS NOT NULL;
  CREATE TABLE staged_contents (id ${id}, at BIGINT NOT NULL, content TEXT NOT NULL);
  CREATE TABLE blocks (block ${id}, created_at BIGINT NOT NULL);

  CREATE TABLE queue (
    stream BIGINT NOT NULL, due_at BIGINT NOT NULL, first_id BIGINT NOT NULL, cost BIGINT NOT NULL,
    bits BIGINT NOT NULL, expires_at BIGINT, PRIMARY KEY (stream, due_at, first_id, cost)
  ) ${keyed};
  CREATE INDEX queue_by_deadline ON queue (expires_at) WHERE expires_at IS NOT NULL;

  CREATE TABLE flights (
    last_id BIGINT NOT NULL, name TEXT NOT NULL, first_id BIGINT NOT NULL, started_at BIGINT NOT NULL,
    attempts TEXT NOT NULL, PRIMARY KEY (last_id, name)
  ) ${keyed};

  CREATE TABLE results (
    id ${id}, started_at BIGINT, ended_at BIGINT, sent_at BIGINT, delivered_at BIGINT, read_at BIGINT,
    provider_key BIGINT, due_at BIGINT, place BIGINT, state TEXT NOT NULL, turn TEXT, provider_id TEXT, pricing TEXT,
    reason TEXT, lookup_key TEXT, conversation_lock TEXT, history TEXT
  );
  CREATE INDEX results_by_provider ON results ((id >> 12), provider_key) WHERE provider_key IS NOT NULL;
  CREATE INDEX results_by_key ON results (lookup_key, id) WHERE lookup_key IS NOT NULL;
  CREATE INDEX results_by_lock ON results (conversation_lock, place, id) WHERE conversation_lock IS NOT NULL;

  CREATE TABLE free_form (
    contact TEXT NOT NULL, stream BIGINT NOT NULL, id BIGINT NOT NULL, PRIMARY KEY (contact, stream, id)
  ) ${keyed};
  CREATE TABLE takeovers (
    contact TEXT NOT NULL, number TEXT NOT NULL, tenant TEXT NOT NULL, before_id BIGINT NOT NULL, at BIGINT NOT NULL,
    PRIMARY KEY (contact, number, tenant)
  ) ${keyed};
  CREATE TABLE pair_limits (
    contact TEXT NOT NULL, number TEXT NOT NULL, full_at BIGINT NOT NULL, PRIMARY KEY (contact, number)
  ) ${keyed};
  CREATE INDEX pair_limits_by_time ON pair_limits (full_at);

  ${onPostgres(`
    ALTER TABLE queue SET (${QUEUE_OPTIONS});
    ALTER TABLE flights SET (${COUNTER_OPTIONS});
    -- Room on the page lets a status update its row without touching an index.
    ALTER TABLE results SET (fillfactor = 85);
    -- Which streams held messages a minute ago says nothing about now, and would mislead the choice of index.
    ALTER TABLE messages ALTER stream SET STATISTICS 0;
    ALTER TABLE queue ALTER stream SET STATISTICS 0, ALTER due_at SET STATISTICS 0;
  `)}`;

/** A damaged row must not stop the upgrade, so content that is not JSON has no template. */
const TEMPLATE_ON_SQLITE = `CASE WHEN json_valid(content)
  THEN (content ->> '$.template.name') || ':' || replace(content ->> '$.template.language.code', '-', '_') END`;
const TEMPLATE_ON_POSTGRES = `CREATE OR REPLACE FUNCTION pg_temp.template_of(content text) RETURNS text AS $$
  DECLARE template json;
  BEGIN
    template := CAST(replace(content, '\\u0000', '\\u0020') AS json) -> 'template';
    RETURN (template ->> 'name') || ':' || replace(template -> 'language' ->> 'code', '-', '_');
  EXCEPTION WHEN data_exception THEN RETURN NULL;
  END $$ LANGUAGE plpgsql;`;

const rows: MigrationStep = ({ onPostgres }) => ({
  from: 'messages_1',
  copy: (chunk) => `
    ${onPostgres(TEMPLATE_ON_POSTGRES)}
    INSERT INTO messages
      SELECT id, stream, cost, CASE WHEN lane_reason = 'batch' THEN 1 ELSE 0 END, created_at, send_at, expires_at,
        lane_reason, NULL,
        CASE WHEN lane_reason IN ('template', 'critical_template', 'requested')
          THEN ${onPostgres('pg_temp.template_of(content)') || TEMPLATE_ON_SQLITE} END,
        contact, idempotency_key, details, content
      FROM messages_1 WHERE ${chunk} ORDER BY id;

    INSERT INTO blocks SELECT id >> 12, MIN(created_at) FROM messages_1 WHERE ${chunk} GROUP BY 1 ON CONFLICT DO NOTHING;

    INSERT INTO queue
      SELECT stream, due_at, id - id % 48, cost, SUM(CAST(1 AS BIGINT) << CAST(id % 48 AS INTEGER)), MIN(expires_at)
      FROM messages_1 WHERE ${chunk} AND state = 'queued' GROUP BY 1, 2, 3, 4
      ON CONFLICT (stream, due_at, first_id, cost) DO UPDATE SET bits = queue.bits | excluded.bits,
        expires_at = CASE WHEN excluded.expires_at < queue.expires_at THEN excluded.expires_at ELSE queue.expires_at END;

    INSERT INTO flights
      SELECT id, 'upgrade', id, 0, '{"":[' || id || ']}' FROM messages_1 WHERE ${chunk} AND state = 'sending';

    INSERT INTO results (id, state, reason, due_at, conversation_lock, place, provider_key, history, lookup_key)
      SELECT id, state, reason, due_at, line, place, provider_key, COALESCE(history, '{"attempts":[]}'),
        CASE WHEN state IN ('failed', 'skipped', 'unknown') THEN state WHEN state = 'queued' THEN reason END
          || ' ' || stream
      FROM messages_1 WHERE ${chunk} AND (state <> 'queued' OR history IS NOT NULL) ORDER BY id;

    INSERT INTO free_form SELECT contact, stream, id FROM messages_1 WHERE ${chunk} AND state = 'queued'
      AND lane_reason IN ('reply', 'reply_budget_spent', 'no_recent_inbound')`,
});

const earlyStatuses: MigrationStep = () => `
  UPDATE early_statuses SET body = replace(body, '","news":{', '","update":{');
  CREATE INDEX early_statuses_by_time ON early_statuses (at)`;

export const messages: MigrationStep[] = [streams, tables, rows, () => 'DROP TABLE messages_1', earlyStatuses];
