import { expect, test } from 'vitest';
import { person, template } from '../support/rig.js';
import { startCluster } from './nodes.js';

const CODE = { content: template('login_code') };

test.each(['a node joins', 'their node stops'])('codes go on while bulk is unanswered and %s', async (change) => {
  const cluster = await startCluster({ sendTimeout: '1m' });
  const first = await cluster.addNode();
  cluster.mock.intercept(({ to }) => (to === person(1) ? 'hang' : undefined));
  await Promise.all([first.send(1), first.send(1, { from: 'desk' })]);
  await cluster.untilRequests(2);
  const second = await cluster.addNode();
  if (change === 'their node stops') {
    void first.signal('SIGTERM');
    await expect.poll(() => cluster.sql("SELECT 1 FROM nodes WHERE accounts = '[]'")).toHaveLength(1);
  }
  await Promise.all([second.send(2, CODE), second.send(2, { ...CODE, from: 'desk' })]);
  await expect.poll(cluster.states).toEqual({ sending: 2, accepted: 2 });
  await first.signal('SIGKILL');
});
