import type { Database } from 'better-sqlite3';
import type { Job, Result } from './bare-sender.js';
import type { Request } from './work.js';

/** The three writes of the bare pipeline. Ids are given out in order, from 1. */
interface Table {
  add(requests: Request[]): void;
  begin(afterId: number, lastId: number): Job[];
  record(results: Result[]): void;
}

/** With no index, so nothing can be found but by its id. */
export function plainTable(db: Database): Table {
  db.exec('CREATE TABLE jobs (id INTEGER PRIMARY KEY, state, provider_id, number, contact, body)');
  const add = db.prepare(`INSERT INTO jobs (state, number, contact, body) VALUES ('queued', ?, ?, ?)`);
  const begin = db.prepare(`UPDATE jobs SET state = 'sending' WHERE id > ? AND id <= ?
    RETURNING id, number, contact, body`);
  const record = db.prepare(`UPDATE jobs SET state = 'accepted', provider_id = ? WHERE id = ?`);
  return {
    add(requests) {
      for (const request of requests) add.run(...request);
    },
    begin: (afterId, lastId) => begin.raw().all(afterId, lastId) as Job[],
    record(results) {
      for (const result of results) record.run(...result);
    },
  };
}

/** With the indexes by stream, deadline, contact and provider id. It keeps no counts and no times of attempts. */
export function fairlanesTable(db: Database): Table {
  const add = db.prepare(`INSERT INTO messages
    (state, place, cost, lane_reason, created_at, send_at, due_at, expires_at, stream, contact, content)
    VALUES ('queued', 0, 1, 'template', ?, ?, ?, ?, ?, ?, ?)`);
  const begin = db.prepare(`UPDATE messages SET state = 'sending', due_at = 0 WHERE id > ? AND id <= ?
    RETURNING id, stream, contact, content`);
  const record = db.prepare(`UPDATE messages SET state = 'accepted', provider_key = random() >> 32, history = ?
    WHERE id = ?`);
  return {
    add(requests) {
      const nowMs = Date.now();
      for (const request of requests) add.run(nowMs, nowMs, nowMs, nowMs + 86_400_000, ...request);
    },
    begin: (afterId, lastId) => begin.raw().all(afterId, lastId) as Job[],
    record(results) {
      for (const result of results) record.run(...result);
    },
  };
}
