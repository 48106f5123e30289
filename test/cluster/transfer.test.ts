import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { transferStore } from '../../src/store/transfer.js';
import { COMMAND } from '../support/daemon.js';
import { person, startRig } from '../support/rig.js';
import { emptyStore, scratchFolder } from '../support/store.js';

test('a store moves to PostgreSQL with its queue, files, secrets and ids', async () => {
  const [from, to] = [join(scratchFolder(), 'fairlane.db'), await emptyStore({ bare: true })];
  const rig = await startRig({ store: from, secretsKey: 'secrets-key-for-tests' });
  await rig.sender.accounts.put('cafe', { token: 'token-cafe', baseUrl: rig.mock.baseUrl });
  await rig.sender.numbers.put('till', { account: 'cafe', phoneNumberId: '200000000000009', tenants: ['acme'] });
  const sent = await rig.until(await rig.send(), 'accepted');
  for (const first of [1000, 2000, 3000]) await rig.sendMany(700, { sendAt: '2099-01-01T00:00:00Z' }, first);
  const media = await rig.sender.uploadMedia({ tenant: 'acme', contentType: 'image/png', body: Buffer.alloc(600_000) });
  await rig.sender.addOptOuts({ from: 'shop', contacts: [person(5)] });
  const before = await rig.all();
  await expect(transferStore({ from, to })).rejects.toThrow('in use by another fairlane');
  await rig.sender.stop();

  const args = [...COMMAND, 'migrate-store', '--from', from, '--to', to, '--json'];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  expect(JSON.parse(stdout)).toMatchObject({ messages: 2101, media_chunks: 3, opt_outs: 1 });
  await expect(transferStore({ from, to })).rejects.toThrow('--to has already been used');
  await expect(transferStore({ from: `${from}.typo`, to })).rejects.toThrow('--from does not exist');

  rig.config.store = to;
  await rig.start();
  expect(await rig.all()).toEqual(before);
  await rig.mock.postStatus(rig.mock.accepted[0], 'delivered');
  await rig.until(sent, 'delivered');
  const next = await rig.send({ from: 'till', content: { type: 'image', image: { id: media.id } } });
  expect(next.id > before[0].id).toBe(true);
  await rig.until(next, 'accepted');
  expect(rig.mock.uploads).toMatchObject([{ token: 'token-cafe', bytes: 600_000 }]);
});
