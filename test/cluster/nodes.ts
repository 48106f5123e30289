import { expect, onTestFinished } from 'vitest';
import { startMock } from '../../src/mock/index.js';
import { startDaemon } from '../support/daemon.js';
import { query } from '../support/postgres.js';
import { baseConfig, merge, person, range, template } from '../support/rig.js';
import { emptyStore } from '../support/store.js';
import { MESSAGES } from '../support/tables.js';

const messageTo = (index, fields = {}) => ({
  tenant: 'bank',
  from: 'shop',
  to: person(index),
  content: template(),
  ...fields,
});

export const RATE = 80;
/** A mock that is kept waiting sees all that is in flight arrive at once. The reserve leaves room for that. */
export const PACED = { slots: 16, numbers: { shop: { rate: RATE, reserve: 20 }, desk: { rate: RATE, reserve: 20 } } };

/** Nodes as real processes on one store, in front of one mock provider. */
export async function startCluster(changes = {}, mockOptions = {}) {
  const mock = await startMock(mockOptions);
  onTestFinished(() => mock.stop());
  const config = merge(baseConfig(changes.store ?? (await emptyStore()), mock.baseUrl), changes);
  const sql = (text, values = undefined) => query(config.store, text, values);
  const nodeIds = async () => (await sql('SELECT id FROM nodes ORDER BY joined_at')).map(({ id }) => id);
  const nodes = [];

  const cluster = {
    mock,
    config,
    sql,
    async addNode(change = {}, options = {}) {
      const daemon = await startDaemon(merge(config, change), options);
      await expect.poll(newId).toBeDefined();
      const node = {
        ...daemon,
        id: await newId(),
        send: (index, fields = {}) => daemon.http('POST', '/v1/messages', messageTo(index, fields)),
        get: async ({ id }) => (await daemon.http('GET', `/v1/messages/${id}`)).body,
        async sendMany(count, from = 1000, fields = {}) {
          const messages = range(count, from).map((index) => messageTo(index, fields));
          expect((await daemon.http('POST', '/v1/messages/batch', { messages })).status).toBe(202);
        },
      };
      nodes.push(node);
      return node;
    },
    /** Two nodes with an account each: the owner of `main`, which has the number shop, and the other. */
    async addPair() {
      const pair = [await cluster.addNode(), await cluster.addNode()];
      await expect.poll(cluster.loads).toEqual([1, 1]);
      const { main } = await cluster.owners();
      return pair[0].id === main ? pair : pair.reverse();
    },
    owners: async () => Object.fromEntries((await sql('SELECT * FROM leases')).map((row) => [row.account, row.node])),
    /** How many accounts each living node owns, oldest node first. */
    async loads() {
      const owners = Object.values(await cluster.owners());
      return (await nodeIds()).map((id) => owners.filter((owner) => owner === id).length);
    },
    async states() {
      const rows = await sql(`SELECT state, CAST(COUNT(*) AS INTEGER) AS n FROM ${MESSAGES} GROUP BY state`);
      return Object.fromEntries(rows.map(({ state, n }) => [state, n]));
    },
    untilRequests: (count) => expect.poll(() => mock.requests.length).toBeGreaterThanOrEqual(count),
    /** Waits for the queue to empty. Then nothing went twice, nothing is lost, and the counts agree with the rows. */
    async expectSettled(total) {
      const open = async () => Object.keys(await cluster.states()).filter((s) => s === 'queued' || s === 'sending');
      await expect.poll(open, { interval: 100, timeout: 40_000 }).toEqual([]);
      const arrived = new Set(mock.requests.map(({ to }) => to));
      expect(arrived.size).toBe(mock.requests.length);
      const rows = await sql(`SELECT contact, state FROM ${MESSAGES}`);
      expect(rows).toHaveLength(total);
      expect(rows.filter(({ contact, state }) => state !== 'unknown' && !arrived.has(`+${contact}`))).toEqual([]);
      const wrong =
        await sql(`SELECT state FROM (SELECT state, n FROM counts UNION ALL SELECT state, -1 FROM ${MESSAGES}) AS both_ways
        GROUP BY state HAVING SUM(n) <> 0`);
      expect(wrong).toEqual([]);
    },
  };
  const newId = async () => (await nodeIds()).find((id) => nodes.every((node) => node.id !== id));
  return cluster;
}
