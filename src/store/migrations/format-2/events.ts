import { COUNTER_OPTIONS, type MigrationStep, QUEUE_OPTIONS } from '../dialect.js';

const tables: MigrationStep = ({ id, keyed, sequence, onPostgres }) => `
  CREATE TABLE events (
    id ${id}, lane BIGINT NOT NULL, position BIGINT NOT NULL, size BIGINT NOT NULL, total BIGINT NOT NULL,
    at BIGINT NOT NULL, destination TEXT NOT NULL, type TEXT, contact TEXT, body TEXT NOT NULL
  );
  CREATE INDEX events_of_feed ON events (destination, lane, position, size);
  CREATE INDEX events_with_contact ON events (id, contact) WHERE contact IS NOT NULL;
  ${sequence('events')}

  CREATE TABLE staged_changes (id ${id}, at BIGINT NOT NULL, size BIGINT NOT NULL, body TEXT NOT NULL);

  CREATE TABLE event_feeds (
    destination TEXT NOT NULL, lane BIGINT NOT NULL, head BIGINT NOT NULL, total BIGINT NOT NULL,
    settled BIGINT NOT NULL, expected BIGINT NOT NULL, retries BIGINT NOT NULL DEFAULT 0,
    dropped BIGINT NOT NULL DEFAULT 0, alerted BIGINT NOT NULL DEFAULT 0, node TEXT, error TEXT, error_at BIGINT,
    PRIMARY KEY (destination, lane)
  ) ${keyed};

  CREATE TABLE event_retries (
    destination TEXT NOT NULL, lane BIGINT NOT NULL, position BIGINT NOT NULL, tries BIGINT NOT NULL,
    due_at BIGINT NOT NULL, since BIGINT NOT NULL, PRIMARY KEY (destination, lane, position)
  ) ${keyed};
  CREATE INDEX event_retries_due ON event_retries (destination, lane, due_at);
  CREATE INDEX event_retries_by_age ON event_retries (destination, lane, since);

  ${onPostgres(`
    ALTER TABLE event_feeds SET (${COUNTER_OPTIONS});
    ALTER TABLE staged_changes SET (${QUEUE_OPTIONS});
    ALTER TABLE event_retries SET (${QUEUE_OPTIONS});
  `)}`;

/** Every body that was stored for a tenant starts with `{"type":"`. */
const typeOf = (find: string): string => `CASE WHEN destination LIKE '["forward"%' THEN 'forward'
  ELSE substr(body, 10, ${find}(substr(body, 10, 40) || '"', '"') - 1) END`;

const LANE = `CASE WHEN body LIKE '{"type":"message.%"lane":"bulk"%' THEN 2
  WHEN body LIKE '{"type":"message.%' OR (destination LIKE '["forward"%' AND body LIKE '%"statuses":%') THEN 1 ELSE 0 END`;

/** A pending post keeps its body, and its id, from which its `webhook-id` is made. */
const pending: MigrationStep = ({ onPostgres }) => ({
  from: 'outbox',
  copy: (chunk) => `
    INSERT INTO event_feeds (destination, lane, head, total, settled, expected)
      SELECT DISTINCT destination, ${LANE}, 0, 0, 0, 1 FROM outbox WHERE ${chunk} ON CONFLICT DO NOTHING;
    INSERT INTO events
      SELECT id, lane, created_at * 1000 + id, 1, total + ROW_NUMBER() OVER (PARTITION BY destination, lane ORDER BY id),
        created_at, destination, ${typeOf(onPostgres('strpos') || 'instr')}, contact, body
      FROM (SELECT *, ${LANE} AS lane FROM outbox WHERE ${chunk}) AS posts JOIN event_feeds USING (destination, lane);
    UPDATE event_feeds SET head = CASE WHEN copied.head > event_feeds.head THEN copied.head ELSE event_feeds.head END,
      total = copied.total
      FROM (SELECT destination, lane, MAX(position) AS head, MAX(total) AS total FROM events WHERE ${chunk}
        GROUP BY destination, lane) AS copied
      WHERE copied.destination = event_feeds.destination AND copied.lane = event_feeds.lane`,
});

export const events: MigrationStep[] = [
  tables,
  pending,
  ({ onPostgres }) => `${onPostgres('DROP SEQUENCE outbox_ids;')} DROP TABLE outbox`,
];
