import { setTimeout as sleep } from 'node:timers/promises';
import { PEER_PACKAGES } from '../compare/protocol.js';
import { inParallel } from '../harness/time.js';
import { exposeApplication, type JobQueue, type Tasks } from './application.js';

// Tuned to its batch calls: insert, then fetch and complete in loops, since work() polls at most twice a second.
// A batch is completed without the providers' ids, so it stores less than fairlane.

const LOOPS = 2;
const FETCH_SIZE = PEER_PACKAGES.pgBoss.name === 'pg-boss' ? 2000 : 5000;
const UNFINISHED = `SELECT FROM pgboss.job WHERE name = 'send' AND state < 'completed' LIMIT 1`;

/** The calls in which its versions differ. */
async function startBoss(connectionString: string) {
  const options = { connectionString, supervise: false, schedule: false };
  if (PEER_PACKAGES.pgBoss.name === 'pg-boss') {
    const boss = await new (await import('pg-boss')).default(options).start();
    const add: JobQueue['add'] = (name, payloads) => boss.insert(payloads.map((data) => ({ name, data })));
    // Each fetch sorts the backlog, so the batches are large and ignore priority.
    return { boss, add, fetch: (name: string) => boss.fetch(name, { batchSize: FETCH_SIZE, priority: false }) };
  }
  const boss = await new (await import('pg-boss-12')).PgBoss(options).start();
  const add: JobQueue['add'] = (name, payloads) =>
    boss.insert(
      name,
      payloads.map((data) => ({ data })),
    );
  // Since 12.30 an index gives the order, and `priority: false` and `orderByCreatedOn: false` are ignored.
  return { boss, add, fetch: (name: string) => boss.fetch(name, { batchSize: FETCH_SIZE }) };
}

exposeApplication(async (serverUrl, tasks, inFlight) => {
  const { boss, add, fetch } = await startBoss(serverUrl);
  const consume = async (name: string, task: Tasks[string]): Promise<never> => {
    for (;;) {
      const jobs = await fetch(name);
      await inParallel(inFlight / LOOPS, jobs.length, (index) => task(jobs[index]?.data as never));
      const ids = jobs.map(({ id }) => id);
      await (ids.length > 0 ? boss.complete(name, ids) : sleep(10));
    }
  };
  for (const [name, task] of Object.entries(tasks)) {
    await boss.createQueue(name);
    for (let loop = 0; loop < LOOPS; loop++) void consume(name, task);
  }
  return { add, isEmpty: async () => (await boss.getDb().executeSql(UNFINISHED, [])).rows.length === 0 };
});
