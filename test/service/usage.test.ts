import { text as readText } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { ACME_KEY, person, range, startRig, template } from '../support/rig.js';
import { sql } from '../support/tables.js';

test('a message is counted once however often its statuses repeat, and the count outlasts it', async () => {
  const rig = await startRig();
  const people = [person(1), person(2), '+5511961234567', '+14165550123', '+12025550123'];
  const sent = [];
  for (const to of people) sent.push(await rig.until(await rig.send({ to, content: template() }), 'accepted'));
  await rig.until(await rig.send({ tenant: 'bank', from: 'desk' }), 'accepted');
  for (const status of ['delivered', 'sent', 'delivered', 'read']) {
    const post = (entry, index) =>
      rig.mock.postStatus(entry, status, { pricing: { category: 'marketing', billable: index !== 1 } });
    await Promise.all([...rig.mock.accepted.map(post), ...rig.mock.accepted.map(post)]);
    if (status === 'sent') await rig.restart();
  }

  const day = sent[0].createdAt.slice(0, 10);
  const row = (country, messages = 1) => ({
    day,
    tenant: 'acme',
    number: 'shop',
    category: 'marketing',
    country,
    messages,
    billable: 1,
  });
  const own = [row('BR'), row('CA'), row('GB', 2), row('US')];
  const usage = async (query = '', ...rest) => (await rig.http('GET', `/v1/usage${query}`, undefined, ...rest)).body;
  expect(await usage(`?since=${day}&until=${day}`, ACME_KEY)).toEqual({ data: own });
  expect(await usage()).toEqual({ data: [...own, { ...row('GB'), tenant: 'bank', number: 'desk' }] });
  expect(await usage(`?until=${day}T00:00:00Z`)).toEqual({ data: [] });
  expect((await usage('?since=2030-02-31')).error.message).toContain('not on the calendar');
  expect((await usage('.csv?since=yesterday')).error.message).toContain('Write a day');
  const csv = `day,tenant,number,category,country,messages,billable\r\n${day},bank,desk,marketing,GB,1,1\r\n`;
  expect(await usage('.csv?number=desk')).toBe(csv);
  expect(await usage('?tenant=bank', undefined, { accept: 'text/csv' })).toBe(csv);

  await rig.reload({ retention: '1ms' });
  await expect.poll(() => rig.all()).toEqual([]);
  expect(await rig.sender.usage({ tenant: 'acme' })).toEqual({ data: own });
});

test('a message that fails after its price came is not counted, unless it is delivered after all', async () => {
  const rig = await startRig();
  for (const index of range(2)) await rig.until(await rig.send({ to: person(index), content: template() }), 'accepted');
  const [first, second] = rig.mock.accepted;
  const after = async (entry, ...statuses) => {
    for (const status of statuses) await rig.mock.postStatus(entry, status);
    return (await rig.sender.usage()).data.map(({ messages, billable }) => [messages, billable]);
  };
  expect(await after(first, 'sent')).toEqual([[1, 1]]);
  expect(await after(first, 'failed', 'failed', 'sent')).toEqual([]);
  expect(await after(second, 'failed', 'sent')).toEqual([]);
  expect(await after(first, 'delivered', 'failed', 'read')).toEqual([[1, 1]]);
});

test('long answers are whole, and a deleted tenant’s usage stays for the admin alone', async () => {
  const rig = await startRig();
  const key = 'cafe-key-for-tests-00001';
  await rig.sender.tenants.put('cafe', { key });
  const rows = range(5500).map((index) => `(${20_000 + (index % 7)}, 'cafe', 'n${index}', 'utility', 'GB', 1, 1)`);
  await sql(rig.config.store, `INSERT INTO usage VALUES ${rows.join(',')}`);
  const numbersSeen = async () =>
    new Set((await rig.http('GET', '/v1/usage', undefined, key)).body.data.map(({ number }) => number)).size;
  expect(await numbersSeen()).toBe(5500);

  await rig.sender.tenants.delete('cafe');
  const lines = (await readText(await rig.sender.usageCsv({ tenant: 'cafe' }))).split('\r\n');
  expect(lines.filter((line) => line.includes(',cafe,'))).toHaveLength(5500);
  await rig.sender.tenants.put('cafe', { key });
  expect(await numbersSeen()).toBe(0);
});
