import { once } from 'node:events';
import { setImmediate as letResultsIn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import type { PeerProgram } from '../compare/protocol.js';
import { expose } from '../harness/remote.js';
import { until } from '../harness/time.js';
import { sendBatches } from '../harness/traffic.js';
import type { Job, Result } from './bare-sender.js';
import { type Request, requestOf } from './work.js';

// The least that a durable sender can do: commit the message, its attempt and its result, and post it from a thread.
// It checks nothing and chooses nothing. Its one table has no index.

let insert: (requests: Request[]) => void;
let exchange: (results: Result[]) => Job[];
let sender: Worker;
let [begun, stored] = [0, 0];

function step(results: Result[]): void {
  stored += results.length;
  const jobs = exchange(results);
  begun += jobs.length;
  if (jobs.length > 0) sender.postMessage(jobs);
}

expose<PeerProgram>({
  async start({ serverUrl: file, baseUrl }, inFlight) {
    const db = new Sqlite(file).exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
    db.exec('PRAGMA wal_autocheckpoint = 2000; PRAGMA temp_store = MEMORY');
    db.exec('CREATE TABLE jobs (id INTEGER PRIMARY KEY, state, provider_id, number, contact, body)');
    const add = db.prepare(`INSERT INTO jobs (state, number, contact, body) VALUES ('queued', ?, ?, ?)`);
    const begin = db.prepare(`UPDATE jobs SET state = 'sending' WHERE id > ? AND id <= ?
      RETURNING id, number, contact, body`);
    const record = db.prepare(`UPDATE jobs SET state = 'accepted', provider_id = ? WHERE id = ?`);
    insert = db.transaction((requests: Request[]) => {
      for (const request of requests) add.run(...request);
    });
    exchange = db.transaction((results: Result[]) => {
      for (const result of results) record.run(...result);
      return begin.raw().all(begun, stored + inFlight) as Job[];
    });
    sender = new Worker(new URL('bare-sender.js', import.meta.url), { workerData: baseUrl });
    await once(sender, 'message');
    // Results that arrive during one commit share the next.
    const waiting: Result[][] = [];
    sender.on('message', (results: Result[]) => {
      if (waiting.push(results) === 1) setImmediate(() => step(waiting.splice(0).flat()));
    });
  },
  async sendAll(load) {
    await sendBatches(load, (batch) => {
      insert(batch.map(requestOf));
      step([]);
      return letResultsIn();
    });
    await until('the last result', async () => stored === load.count, 300_000);
  },
});
