import { expect, onTestFinished, test } from 'vitest';
import { start } from '../../src/index.js';
import { startRig } from '../support/rig.js';
import { startCluster } from './nodes.js';

test('any node shows the whole cluster, and why a message waits on the other', async () => {
  const slow = { rate: 2 };
  const rig = await startRig({ numbers: { shop: slow, desk: slow }, lanes: { bulk: { targetWait: '1s' } } });
  const other = await start({ ...rig.config, listen: undefined, logLevel: 'silent' });
  onTestFinished(() => other.stop());
  await expect.poll(() => other.status()).toMatchObject({ nodes: [{ accounts: 1 }, { accounts: 1 }] });
  const lasts = [(await rig.sendMany(300)).at(-1), (await rig.sendMany(300, { tenant: 'bank', from: 'desk' })).at(-1)];

  const positive = expect.toSatisfy((value) => value > 0);
  for (const sender of [rig.sender, other]) {
    await expect
      .poll(() => sender.status())
      .toMatchObject({
        slots: { size: 1024 },
        numbers: [{ used: positive }, { used: positive }],
        tenants: [{ sentPerSecond: positive }, { sentPerSecond: positive }],
        alerts: [{ bottleneck: 'number_rate' }, { bottleneck: 'number_rate' }],
      });
    for (const { id } of lasts)
      await expect.poll(() => sender.getMessage(id)).toMatchObject({ waiting: { reason: 'number_rate' } });
  }
  await other.stop();
  await expect.poll(() => rig.sender.status()).toMatchObject({ nodes: [{ accounts: 2 }] });
});

test('a node that is not the owner says that a message waits for its tenant’s dailyMessages', async () => {
  const cluster = await startCluster({ tenants: { bank: { dailyMessages: 1 } } });
  const [, other] = await cluster.addPair();
  await other.send(1);
  const { body } = await other.send(2);
  await expect.poll(() => other.get(body)).toMatchObject({ waiting: { reason: 'quota', until: expect.any(String) } });
});
