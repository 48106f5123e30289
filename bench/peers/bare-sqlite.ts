import { once } from 'node:events';
import { setImmediate as letResultsIn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import { IN_FLIGHT, type PeerProgram } from '../compare/protocol.js';
import { expose } from '../harness/remote.js';
import { until } from '../harness/time.js';
import { sendBatches } from '../harness/traffic.js';
import type { Job, Result } from './bare-sender.js';
import { type Request, requestOf } from './work.js';

// The least that a durable sender can do: commit the message, its attempt and its result, in one table with no index.
// It validates nothing, and has no tenants, lanes, limits, retries, deadlines or search.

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
  async start({ serverUrl: file, baseUrl }) {
    const db = new Sqlite(file).exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
      CREATE TABLE jobs (id INTEGER PRIMARY KEY, state TEXT, provider_id TEXT, number TEXT, body TEXT)`);
    const add = db.prepare(`INSERT INTO jobs (state, number, body) VALUES ('queued', ?, ?)`);
    const begin = db.prepare(`UPDATE jobs SET state = 'sending' WHERE id > ? AND id <= ? RETURNING id, number, body`);
    const record = db.prepare(`UPDATE jobs SET state = 'accepted', provider_id = ? WHERE id = ?`);
    insert = db.transaction((requests: Request[]) => {
      for (const request of requests) add.run(...request);
    });
    exchange = db.transaction((results: Result[]) => {
      for (const result of results) record.run(...result);
      return begin.raw().all(begun, stored + IN_FLIGHT) as Job[];
    });
    sender = new Worker(new URL('bare-sender.js', import.meta.url), { workerData: baseUrl });
    await once(sender, 'message');
    sender.on('message', step);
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
