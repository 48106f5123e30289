import { expect, test } from 'vitest';
import { person, range, SHOP_ID, startRig, template, text } from '../support/rig.js';

test('a reply goes to the provider in its own format, and the result is stored', async () => {
  const rig = await startRig();
  await rig.sender.recordInbound({ number: 'shop', from: person(1) });
  const queued = await rig.send({ content: text('Ihre Bestellung ist unterwegs 📦'), metadata: { order: 7 } });
  expect(queued).toMatchObject({ state: 'queued', lane: 'interactive', laneReason: 'reply', workClass: 'text' });

  const message = await rig.until(queued, 'accepted');
  expect(rig.mock.requests).toMatchObject([
    {
      phoneNumberId: SHOP_ID,
      token: 'token-main',
      wamid: message.providerId,
      body: { to: person(1), ...text('Ihre Bestellung ist unterwegs 📦') },
    },
  ]);
  expect(message).toMatchObject({
    metadata: { order: 7 },
    waiting: null,
    attempts: [{ outcome: 'accepted', why: 'uncontended' }],
  });
});

test('a reply and a small tenant overtake a backlog, which keeps moving', async () => {
  const rig = await startRig({ numbers: { shop: { rate: 80 } } });
  for (const batch of range(5)) await rig.sendMany(1000, {}, 1000 * (batch + 1));
  await rig.sender.recordInbound({ number: 'shop', from: person(1) });
  const [reply, small] = await Promise.all([rig.send(), rig.sendMany(10, { tenant: 'bank' }, 100)]);
  for (const message of [reply, ...small]) await rig.until(message, 'accepted');

  const order = rig.mock.accepted.map(({ to }) => to);
  const [first, last] = [order.indexOf(person(100)), order.indexOf(person(109))];
  expect(last - first).toBeLessThanOrEqual(20);
  expect(last - first).toBeGreaterThanOrEqual(15);
  expect(order.indexOf(person(1))).toBeLessThan(last);
});

test('a batch is sent once, whole', async () => {
  const rig = await startRig({ numbers: { shop: { rate: 100_000 } } });
  const batches = await Promise.all(range(3).map((batch) => rig.sendMany(1000, {}, 1000 * batch)));
  await expect.poll(async () => (await rig.all({ state: 'accepted' })).length).toBe(3000);
  expect(rig.mock.requests.map(({ to }) => to).sort()).toEqual(batches.flat().map(({ to }) => to));
});

test('the parts of one conversation leave in order, one at a time, through a retry', async () => {
  const rig = await startRig({ lanes: { bulk: { retry: { first: '30ms' } } } }, { latencyMs: 5 });
  let failed = false;
  rig.mock.intercept(({ body }) => {
    if (body.text?.body !== 'part 1' || failed) return undefined;
    failed = true;
    return { error: 131000 };
  });
  const parts = await Promise.all(range(5).map((part) => rig.send({ content: text(`part ${part}`) })));
  const last = await rig.until(parts[4], 'accepted');
  expect(rig.mock.requests.map(({ body }) => body.text.body)).toEqual([0, 1, 1, 2, 3, 4].map((part) => `part ${part}`));
  expect(last.attempts).toHaveLength(1);
});

test('statuses bring a message to read', async () => {
  const rig = await startRig({}, { statuses: ['sent', 'delivered', 'read'] });
  const states = [];
  rig.sender.on('message', ({ state }) => states.push(state));
  await rig.until(await rig.send({ content: template() }), 'read');
  expect(states.slice(0, 2)).toEqual(['queued', 'sending']);
  expect(states.at(-1)).toBe('read');
});
