import { setTimeout as sleep } from 'node:timers/promises';
import type { SendRequest } from 'fairlane';
import PgBoss from 'pg-boss';
import { IN_FLIGHT, type PeerProgram } from '../compare/protocol.js';
import { expose } from '../harness/remote.js';
import { inParallel } from '../harness/time.js';
import { Work } from './work.js';

// Tuned to its batch calls: insert, then fetch and complete in loops, since work() polls at most twice a second.
// Each fetch sorts the backlog, so the batches are large and ignore priority. A batch is completed without the
// providers' ids, so it stores less than fairlane.

const QUEUE = 'sends';
const LOOPS = 2;
const FETCH_SIZE = 2000;

let work: Work;
let boss: PgBoss;

async function consume(): Promise<never> {
  for (;;) {
    const jobs = await boss.fetch<SendRequest>(QUEUE, { batchSize: FETCH_SIZE, priority: false });
    await inParallel(IN_FLIGHT / LOOPS, jobs.length, (index) => work.post(jobs[index]?.data as SendRequest));
    const ids = jobs.map(({ id }) => id);
    await (ids.length > 0 ? boss.complete(QUEUE, ids) : sleep(10));
  }
}

expose<PeerProgram>({
  async start({ serverUrl, baseUrl }) {
    work = new Work(baseUrl);
    boss = await new PgBoss({ connectionString: serverUrl, supervise: false, schedule: false }).start();
    await boss.createQueue(QUEUE);
    for (let loop = 0; loop < LOOPS; loop++) void consume();
  },
  sendAll: (load) =>
    work.sendAll(
      load,
      (batch) => boss.insert(batch.map((data) => ({ name: QUEUE, data }))),
      async () => (await boss.getQueueSize(QUEUE, { before: 'completed' })) === 0,
    ),
});
