import { expect, test } from 'vitest';
import { person, SHOP_ID, startRig } from '../support/rig.js';
import { stall, untilWaiting } from './stall.js';

test('while a customer’s message is being committed, a reply to them waits for it, and no other reply does', async () => {
  const rig = await startRig();
  await rig.sender.recordInbound({ number: 'shop', from: person(2) });
  const commit = await stall(rig, 'inbound');
  const writing = rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(1), text: 'Hello?' });
  await commit.reached();
  await rig.until(await rig.send({ to: person(2) }), { lane: 'interactive', state: 'accepted' });

  const replying = rig.send({ to: person(1) });
  await untilWaiting(rig, 'advisory');
  await Promise.all([commit.release(), writing]);
  expect(await replying).toMatchObject({ lane: 'interactive', laneReason: 'reply' });
});

test('a customer’s message is stored while a commit of statuses is waiting', async () => {
  const rig = await startRig({ tenants: { acme: { events: {} } } });
  const message = await rig.until(await rig.send({ to: person(2), lane: 'bulk' }), 'accepted');
  const commit = await stall(rig, 'staged_changes', { atCommit: true });
  const posting = rig.mock.postStatus(rig.mock.accepted[0], 'read');
  await commit.reached();

  await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(1), text: 'Hello?' });
  expect((await rig.sender.listEvents({ tenant: 'acme', types: 'inbound' })).data).toHaveLength(1);
  await Promise.all([commit.release(), posting]);
  await rig.until(message, 'read');
});
