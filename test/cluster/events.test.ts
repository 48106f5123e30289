import { expect, test } from 'vitest';
import { BANK_KEY, EVENT_SECRET, range, startReceiver } from '../support/rig.js';
import { startCluster } from './nodes.js';

test('while two nodes write a tenant’s events, one posts each once, a cursor misses none, and the other takes over', async () => {
  const receiver = await startReceiver();
  const cluster = await startCluster({ tenants: { bank: { events: { url: receiver.url, secret: EVENT_SECRET } } } });
  const nodes = await cluster.addPair();
  const posted = () => receiver.posts.map(({ headers }) => headers['webhook-id']);

  // Each node sends for one of the numbers, so both commit to the same feed all the time.
  const sending = Promise.all(
    ['shop', 'desk'].map(async (from, place) => {
      for (const index of range(30)) await nodes[place].sendMany(5, 1000 + 5 * index, { from });
    }),
  );
  const read = [];
  for (let cursor = ''; read.length < 300; ) {
    const path = `/v1/events?wait=20s&types=message.*&cursor=${cursor}`;
    const { body } = await nodes[read.length % 2].http('GET', path, undefined, BANK_KEY);
    expect(body.data).not.toEqual([]);
    read.push(...body.data.map(({ id }) => id));
    cursor = body.next;
  }
  await sending;
  await expect.poll(() => cluster.sql('SELECT 1 FROM event_feeds WHERE settled < head')).toEqual([]);
  expect(posted().sort()).toEqual(read.sort());
  expect(new Set(read).size).toBe(300);

  const [{ node }] = await cluster.sql('SELECT node FROM event_feeds');
  await nodes.find(({ id }) => id === node).signal('SIGKILL');
  await nodes.find(({ id }) => id !== node).sendMany(5, 5000);
  await expect.poll(posted, { timeout: 40_000 }).toHaveLength(305);
});
