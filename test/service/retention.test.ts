import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { EVENT_SECRET, person, range, SHOP_ID, startReceiver, startRig, template } from '../support/rig.js';
import { dump, sql } from '../support/tables.js';

const LATER = '2099-01-01T00:00:00Z';
const SHORT = { retention: '1s' };

const column = async (rig, table, name) =>
  (await sql(rig.config.store, `SELECT ${name} AS value FROM ${table} ORDER BY 1`)).map(({ value }) => String(value));

async function draft(rig, rows, content = template()) {
  const { id } = await rig.sender.createCampaign({ tenant: 'acme', name: 'Offer', from: 'shop', content });
  await rig.sender.addRecipients(id, Buffer.from(['phone', ...range(rows, 1000).map(person)].join('\n')));
  return id;
}

test('settled messages go, open ones stay, and the counts follow', async () => {
  const rig = await startRig();
  const waiting = await rig.send({ sendAt: LATER });
  for (const from of [1000, 2000]) await rig.sendMany(600, {}, from);
  await rig.reload(SHORT);
  await expect.poll(async () => (await rig.all()).map(({ id }) => id)).toEqual([waiting.id]);
  await expect.poll(() => column(rig, 'counts', `state || ' ' || n`)).toEqual(['queued 1']);
  expect(rig.mock.accepted).toHaveLength(1200);
});

test('a message stays until its event is delivered, and a customer’s goes with the rest', async () => {
  let status = 500;
  const { url, posts } = await startReceiver(() => status);
  const rig = await startRig({ tenants: { acme: { events: { url, secret: EVENT_SECRET, types: ['message.*'] } } } });
  const { id } = await rig.until(await rig.send(), 'accepted');
  await rig.until(await rig.send({ tenant: 'bank' }), 'accepted');
  await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(1) });
  await rig.reload(SHORT);
  const kept = async () => (await rig.sender.getConversation({ from: 'shop', to: person(1) })).data;
  await expect.poll(kept).toMatchObject([{ id }]);
  [status, posts.length] = [200, 0];
  await expect.poll(() => posts.map(({ body }) => body.data.id)).toContain(id);
});

test('age is counted from the last change', async () => {
  const rig = await startRig({ retention: '1h' });
  const [recent, old] = await rig.sendMany(2, { sendAt: LATER });
  for (const { id } of [recent, old]) await rig.sender.cancelMessage(id);
  await rig.sender.stop();
  await sql(rig.config.store, 'UPDATE messages SET created_at = 1');
  await sql(
    rig.config.store,
    `UPDATE results SET history = '{"attempts":[]}' WHERE id = (SELECT MAX(id) FROM results)`,
  );
  await sql(rig.config.store, 'UPDATE blocks SET created_at = 1');
  await rig.start();
  await expect.poll(() => rig.all()).toMatchObject([{ id: recent.id }]);
});

test('a campaign goes whole, once it has ended; so does a forgotten draft', async () => {
  const rig = await startRig();
  const [live, finished, cancelled] = [await draft(rig, 3), await draft(rig, 600), await draft(rig, 600)];
  await draft(rig, 600);
  await rig.sender.updateCampaign(live, { sendAt: LATER });
  for (const id of [live, finished]) await rig.sender.startCampaign(id);
  await rig.sender.cancelMessage((await rig.all({ campaign: live }))[0].id);
  await rig.sender.cancelCampaign(cancelled);
  await rig.reload(SHORT);

  await expect.poll(() => column(rig, 'campaigns', 'state')).toEqual(['running']);
  const { messages, streams, counts } = await dump(rig.config.store);
  expect([messages.length, streams.length, counts.reduce((sum, { n }) => sum + Number(n), 0)]).toEqual([3, 1, 3]);
  expect(await rig.sender.getCampaign(live)).toMatchObject({ total: 3, counts: { queued: 2, skipped: 1 } });
  expect(rig.mock.accepted).toHaveLength(600);
});

test('media stays while a queued message or a campaign needs it', async () => {
  const rig = await startRig();
  const upload = async () =>
    (await rig.sender.uploadMedia({ tenant: 'acme', contentType: 'image/png', body: Buffer.alloc(1_500_000) })).id;
  const [queued, inCampaign] = [await upload(), await upload(), await upload()];
  await rig.send({ content: { type: 'image', image: { id: queued } }, sendAt: LATER });
  const components = [{ type: 'header', parameters: [{ type: 'image', image: { id: inCampaign } }] }];
  const id = await draft(rig, 1, { type: 'template', template: { ...template().template, components } });
  await rig.sender.updateCampaign(id, { sendAt: LATER });
  await rig.reload(SHORT);

  await expect.poll(() => column(rig, 'media', 'id')).toEqual([queued, inCampaign].sort());
  await rig.sender.cancelCampaign(id);
  await expect.poll(() => column(rig, 'media', 'id')).toEqual([queued]);
  expect(await column(rig, 'media_chunks', 'DISTINCT media')).toEqual([queued]);
});

test('aliases stay while an opt-out, a window or a message relies on them', async () => {
  const rig = await startRig();
  for (const index of range(4, 1)) {
    const atMs = Date.now() - (index === 1 ? 0 : 48 * 3_600_000);
    await rig.mock.customerWrites({
      phoneNumberId: SHOP_ID,
      from: person(index).slice(1),
      userId: `GB.${index}`,
      atMs,
    });
  }
  await rig.send({ to: 'GB.1' });
  await rig.sender.addOptOuts({ from: 'shop', contacts: [person(2)] });
  await rig.send({ to: person(3), sendAt: LATER });
  await rig.reload(SHORT);
  const userIds = async () => (await column(rig, 'aliases', 'alias')).filter((alias) => alias.includes('.'));
  await expect.poll(userIds).toEqual(['GB.1', 'GB.2', 'GB.3']);
  expect(await column(rig, 'replies', 'contact')).toEqual(['GB.1']);
});

test('of many people, those stay whom a message names, in an old block of ids or in the newest', async () => {
  const rig = await startRig();
  const needed = range(6).map((index) => 100 * index);
  for (const index of needed) {
    // At a start, ids jump to where the clock is, which is then in a later block.
    await sleep(200);
    await rig.restart();
    await rig.send({ to: index % 200 ? `GB.${index}` : person(index), sendAt: LATER });
  }
  expect(await column(rig, 'blocks', 'block')).toHaveLength(6);
  const links = range(600).map((index) => `('GB.${index}', 'main', '${person(index).slice(1)}', 1)`);
  await sql(rig.config.store, `INSERT INTO aliases (alias, account, person, checked_at) VALUES ${links}`);
  await rig.reload(SHORT);
  await rig.restart();
  await expect.poll(() => column(rig, 'aliases', 'alias')).toEqual(needed.map((index) => `GB.${index}`));
});

test('what has lapsed goes, table by table', async () => {
  const rig = await startRig();
  await rig.sender.stop();
  const rowsOf = {
    'windows.contact': (key, at) => `'${key}', 'shop', ${at}`,
    'replies.contact': (key) => `'${key}', 'shop', 'acme', 1`,
    'inbound_seen.hash': (key, at) => `'${key}', ${at}`,
    'opt_outs.hash': (key, at) => `'shop', '${key}', 'provider', '', NULL, 0, ${at}, ''`,
    'daily_recipients.contact': (key, at) => `'${key}', 'main', ${at}, 0`,
    'tenant_usage.tenant': (key, at) => `'${key}', ${at}, 1`,
    'marketing_sent.contact': (key, at) => `'${key}', 'acme', 1, 1, ${at}`,
    'fallbacks.contact': (key, at) => `'${key}', 'shop', 'acme', 1, ${at}`,
    'takeovers.contact': (key, at) => `'${key}', 'shop', 'acme', 1, ${at}`,
    'daily_usage.account': (key, at) => `'${key}', ${at}, 1`,
    'uploads.media': (key, at) => `'${key}', 'shop', NULL, NULL, ${at}`,
    'media.id': (key, at) => `'${key}', 'acme', 'image/png', NULL, ${at}`,
    'inbound.contact': (key, at, id) => `${id + 1}, 'acme', 'shop', '${key}', 1, ${at}, 1, '{}'`,
    'rejected.code': (key, at, id) => `${id + 1}, ${at}, 'acme', 'sqs', 'q', NULL, NULL, NULL, '${key}', '', ''`,
  };
  const rows = [...range(520).map((index) => [`old${index}`, 1]), ['recent', Date.now() + 3_600_000]];
  for (const [place, valuesOf] of Object.entries(rowsOf)) {
    const values = rows.map(([key, at], id) => `(${valuesOf(key, at, id)})`);
    await sql(rig.config.store, `INSERT INTO ${place.split('.')[0]} VALUES ${values}`);
  }
  await sql(rig.config.store, `INSERT INTO opt_outs VALUES ('desk', 'stop', 'api', '', NULL, 1, 1, '')`);
  await rig.start();
  for (const place of Object.keys(rowsOf)) {
    const kept = place === 'opt_outs.hash' ? ['recent', 'stop'] : ['recent'];
    await expect.poll(() => column(rig, ...place.split('.')), { message: place }).toEqual(kept);
  }
});
