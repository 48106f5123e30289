import { expect, test } from 'vitest';
import { ACME_KEY, person, range, startRig, template, text } from '../support/rig.js';

const LATER = '2099-01-01T00:00:00Z';

test('a filter cancels and retries in many steps, counts first, and keeps to its tenant', async () => {
  const rig = await startRig();
  await rig.sendMany(700, { sendAt: LATER });
  const banks = await rig.sendMany(30, { tenant: 'bank', sendAt: LATER });
  const call = async (action, body) => (await rig.http('POST', `/v1/messages/${action}`, body, ACME_KEY)).body;

  expect(await call('cancel', { dryRun: true })).toEqual({ count: 700 });
  expect(await call('cancel?dryRun=true', {})).toEqual({ count: 700 });
  expect(await call('cancel?lane=critical', undefined)).toEqual({ count: 0 });
  expect((await call('cancel?lan=critical', {})).error.message).toContain('Did you mean "lane"');
  expect(await call('cancel', { to: person(1003) })).toEqual({ count: 1 });
  expect(await call('cancel', { until: '2020-01-01T00:00:00Z' })).toEqual({ count: 0 });
  expect(await call('cancel', { from: 'shop', lane: 'bulk' })).toEqual({ count: 699 });
  expect((await rig.all({ state: 'queued' })).map(({ id }) => id).reverse()).toEqual(banks.map(({ id }) => id));

  expect(await call('retry', { from: 'shop' })).toEqual({ count: 0 });
  expect(await call('retry', { state: 'skipped', dryRun: true })).toEqual({ count: 700 });
  expect(await call('retry', { reason: 'expired' })).toEqual({ count: 0 });
  expect(await call('retry', { reason: 'cancelled', dryRun: true })).toEqual({ count: 700 });
  expect(await rig.all({ reason: 'cancelled' })).toHaveLength(700);
  expect(await call('retry', { reason: 'cancelled' })).toEqual({ count: 700 });
  expect(await rig.all({ state: 'queued' })).toHaveLength(730);
  expect((await call('cancel', { state: 'read' })).error.message).toContain('Write queued');
  expect((await call('cancel', { tenant: 'bank' })).error.code).toBe('forbidden');
  expect((await call('cancel', { from: 'shopp' })).error.message).toContain('is not a number of tenant acme');
  await expect(rig.sender.cancelMessages({ tenant: 'acmee' })).rejects.toThrow('is not a known tenant');
});

test('pages of queued messages leave none out, where numbers take turns and each message has its own time', async () => {
  const rig = await startRig();
  const queued = await rig.sender.sendBatch(
    range(600).map((index) => ({
      tenant: 'bank',
      from: index % 5 === 0 ? 'desk' : 'shop',
      to: person(index),
      content: template(),
      sendAt: new Date(Date.parse(LATER) + ((index * 37) % 600) * 1000).toISOString(),
    })),
  );
  const listed = [];
  for (let cursor = undefined as string | null | undefined; cursor !== null; ) {
    const page = await rig.sender.listMessages({ state: 'queued', limit: 70, cursor });
    listed.push(...page.data);
    cursor = page.next;
  }
  expect(listed.map(({ id }) => id).reverse()).toEqual(queued.map(({ id }) => id));
});

test('a reason that messages are not filed under is refused, with what to use', async () => {
  const { sender, all } = await startRig();
  for (const use of [all, sender.cancelMessages, sender.retryMessages])
    for (const reason of ['paused', 'scheduled', 'held']) await expect(use({ reason })).rejects.toThrow('state queued');
  await expect(all({ reason: 'held_for_quality_assessment' })).rejects.toThrow('state accepted');
  expect(await all({ reason: 'backoff' })).toEqual([]);
});

test('a retry of many steps keeps a conversation in order', async () => {
  const rig = await startRig();
  const pause = await rig.http('POST', '/v1/pauses', {});
  for (const index of range(3)) {
    await rig.send({ content: text(`${index}`) });
    await rig.sendMany(210, { sendAt: LATER });
  }
  expect(await rig.sender.cancelMessages({ tenant: 'acme' })).toEqual({ count: 633 });
  await rig.http('DELETE', `/v1/pauses/${pause.body.id}`);
  expect(await rig.sender.retryMessages({ reason: 'cancelled' })).toEqual({ count: 633 });
  await expect.poll(() => rig.mock.accepted.map(({ body }) => body.text.body)).toEqual(['0', '1', '2']);
});

test('the admin finds a national number, unless the tenants’ countries differ', async () => {
  const rig = await startRig({ tenants: { acme: { defaultCountry: 'GB' } } });
  await rig.send();
  expect(await rig.all({ to: '07700 900001' })).toHaveLength(1);
  await rig.reload({ tenants: { bank: { defaultCountry: 'IN' } } });
  await expect(rig.all({ to: '07700 900001' })).rejects.toThrow('Name the tenant');
  for (const query of [{ to: '07700 900001', tenant: 'acme' }, { to: '0044 7700 900001' }])
    expect(await rig.all(query)).toHaveLength(1);
});

test('an unknown message is retried only when the filter names that state', async () => {
  const rig = await startRig({ sendTimeout: '1s' }, { latencyMs: 5000 });
  await rig.until(await rig.send(), 'unknown');
  expect(await rig.sender.retryMessages({ dryRun: true })).toEqual({ count: 0 });
  expect(await rig.sender.retryMessages({ to: person(1) })).toEqual({ count: 0 });
  expect(await rig.sender.retryMessages({ state: 'unknown' })).toEqual({ count: 1 });
});

test('a large batch is read in pieces, and means what it would mean whole', async () => {
  const rig = await startRig();
  const awkward = (index) => `${index} "]}[{, \\ \\" 📦 ${'é'.repeat(2000)}`;
  const messages = range(300).map((index) => ({
    from: 'shop',
    to: person(index),
    content: text(awkward(index)),
    metadata: [[index], { a: [] }],
    sendAt: LATER,
  }));
  const { status } = await rig.http(
    'POST',
    '/v1/messages/batch',
    JSON.stringify({ messages, tenant: 'acme' }, null, 1),
  );
  expect(status).toBe(202);
  expect((await rig.all({ include: 'content' })).reverse()).toMatchObject(
    messages.map(({ sendAt: _, ...shown }) => shown),
  );

  const refusalOf = async (body) => (await rig.http('POST', '/v1/messages/batch', body, ACME_KEY)).body.error.message;
  const refusals = await Promise.all(
    [
      `${'['.repeat(4e6)}${']'.repeat(4e6)}`,
      `{"messages":[${'[],'.repeat(2e6)}[]]}`,
      `[[[${'0,'.repeat(2e6)}0]]]`,
      `{"messages":[{"a":"${'x'.repeat(1e5)}"]}`,
    ].map(refusalOf),
  );
  expect(refusals).toEqual(
    ['nests deeper', 'items', 'values', 'is not JSON'].map((words) => expect.stringContaining(words)),
  );
});

test('a batch of several tenants is answered in its own order, and each tenant’s part is listed in that order', async () => {
  const rig = await startRig();
  const tenants = ['acme', 'bank'];
  const batch = range(200).map((index) => ({ tenant: tenants[index % 2], from: 'shop', to: person(index) }));
  const queued = await rig.sender.sendBatch(batch.map((each) => ({ ...each, content: template(), sendAt: LATER })));
  expect(queued).toMatchObject(batch);
  for (const tenant of tenants)
    expect((await rig.all({ tenant })).reverse()).toEqual(queued.filter((each) => each.tenant === tenant));
});
