import { expect, test } from 'vitest';
import { draft, launch, listOf, look, OFFER, offer, reaches, reportOf } from '../support/campaigns.js';
import { ACME_KEY, person, range, startRig, text } from '../support/rig.js';
import { sql } from '../support/tables.js';

const WORDED = {
  ...OFFER,
  category: 'MARKETING',
  components: [
    { type: 'HEADER', format: 'TEXT', text: 'Spring' },
    { type: 'BODY', text: 'Hello {{1}}' },
    { type: 'FOOTER', text: 'Shop' },
    { type: 'BUTTONS', buttons: [{ type: 'QUICK_REPLY', text: 'Yes' }] },
  ],
};

async function startShop(changes = {}, templates = [WORDED]) {
  const rig = await startRig(changes, { templates });
  await rig.learnt();
  return rig;
}

test('over HTTP, one upload is matched, previewed, tested, reviewed, started and reported', async () => {
  const rig = await startShop();
  const call = (method, path, body, headers) => rig.http(method, `/v1/campaigns${path}`, body, ACME_KEY, headers);
  const create = (name) =>
    call('POST', '', { name, from: 'shop', content: offer(['1']) }, { 'idempotency-key': 'form-1' });
  const [made, again] = await Promise.all([create('Spring'), create('Spring')]);
  const { id } = made.body;
  expect([again.body.id, (await create('Other')).body.error.code]).toEqual([id, 'idempotency_conflict']);
  await rig.sender.addOptOuts({ from: 'shop', contacts: [person(3)] });

  const rows = [
    `${person(1)},Zoë,Leeds`,
    '12,Short,York',
    `${person(2)},,Bath`,
    `${person(1)},Again,Hull`,
    `${person(3)},Gone,Ely`,
    `${person(4)},${'x'.repeat(1019)},Rye`,
    '+12125550123,Sam,Troy',
  ];
  expect((await call('POST', `/${id}/recipients?fromFile=true`)).body.error.issues).toMatchObject([{ path: 'file' }]);
  const file = await call('PUT', `/${id}/file`, `Mobile,First,City\n${rows.join('\n')}`);
  expect(file.body).toMatchObject({
    columns: ['Mobile', 'First', 'City'],
    phoneColumn: 'Mobile',
    rows: { 0: rows[0].split(',') },
  });
  for (const column of ['City', 'First']) {
    expect((await call('DELETE', `/${id}/recipients`)).body).toMatchObject({ total: 0, funnel: { rows: 0 } });
    await call('PATCH', `/${id}`, { content: offer([column]), defaults: { [column]: 'friend' } });
    expect((await call('POST', `/${id}/recipients?fromFile=true&keep=City`)).status).toBe(200);
  }
  expect((await call('PATCH', `/${id}`, { content: offer() })).status).toBe(409);

  expect((await call('GET', `/${id}/preview?row=4`)).body).toMatchObject({
    ...{ row: 4, to: person(2), next: 6 },
    preview: { header: { text: 'Spring' }, body: 'Hello friend', footer: 'Shop', buttons: [{ text: 'Yes' }] },
  });
  expect((await call('GET', `/${id}/preview?row=5`)).body.error.message).toBe(
    'Row 5 was left out. Row 2 has the same person.',
  );
  const tests = await Promise.all(
    range(2).map(() => call('POST', `/${id}/test`, { to: person(9), row: 8 }, { 'idempotency-key': 'test-1' })),
  );
  await rig.until(tests[1].body, 'accepted');
  expect(rig.mock.requests).toMatchObject([
    { to: person(9), body: { template: { components: [{ parameters: [{ text: 'Sam' }] }] } } },
  ]);

  expect((await call('GET', `/${id}/review`)).body).toMatchObject({
    recipients: 3,
    leftOut: { rejected: 2, duplicate: 1, opted_out: 1, frequency_cap: 0 },
    examples: [
      { row: 3, to: '12', reason: 'rejected', column: 'Mobile' },
      { row: 5, reason: 'duplicate' },
      { row: 6, to: person(3), reason: 'opted_out' },
      { row: 7, message: expect.stringContaining('to 1025 characters') },
    ],
    billed: { category: 'marketing', total: 2 },
    ...{ warnings: [{ code: 'us_marketing' }], obstacles: [], repeats: null },
  });
  await call('POST', `/${id}/start`);
  await reaches(rig, id, { state: 'finished', total: 4, funnel: { rows: 7, rejected: 2, duplicates: 1 } });
  expect((await create('Spring')).body).toMatchObject({ id, state: 'finished' });

  const reported = async () =>
    (await reportOf(rig, id, { rows: 'all' })).map(({ row, state, City }) => `${row} ${state} ${City}`);
  expect((await reported()).slice(0, 6)).toEqual([
    '2 accepted Leeds',
    '3 rejected York',
    '4 accepted Bath',
    '5 duplicate Hull',
    '6 skipped Ely',
    '7 rejected Rye',
  ]);
  expect(await reportOf(rig, id)).toHaveLength(4);
  await rig.sender.eraseContact({ contact: person(1), tenant: 'bank' });
  expect((await reported())[3]).toBe('5 duplicate Hull');
  await rig.sender.eraseContact({ contact: person(1) });
  expect((await reported()).slice(0, 4)).toEqual(['2 accepted ', '3 rejected York', '4 accepted Bath', '5 duplicate ']);
});

test('a long file is previewed at any row, reported in order, and leaves nothing when its draft is deleted', async () => {
  const rig = await startShop();
  const isBad = (index) => index % 7 === 0 || (index > 600 && index < 1300);
  const list = range(1500).map((index) => `${isBad(index) ? 'none' : person(index)},N${index}\n`);
  const id = await draft(rig, `phone,name\n${list.join('')}`, { idempotencyKey: 'k' });
  for (const [row, index, next] of [
    [undefined, 1, 4],
    [602, 600, 1302],
    [1501, 1499, null],
  ]) {
    expect(await rig.sender.previewCampaign(id, { row })).toMatchObject({ preview: { body: `Hello N${index}` }, next });
  }
  await expect(rig.sender.previewCampaign(id, { row: 1502 })).rejects.toMatchObject({ code: 'not_found' });
  expect((await reportOf(rig, id, { rows: 'all' })).map(({ name, state }) => `${name} ${state}`)).toEqual(
    range(1500).map((index) => `N${index} ${isBad(index) ? 'rejected' : 'queued'}`),
  );
  expect((await rig.sender.reviewCampaign(id)).examples).toHaveLength(100);

  await rig.sender.deleteCampaign(id);
  expect(await draft(rig, undefined, { idempotencyKey: 'k' })).not.toBe(id);
  await expect
    .poll(() => sql(rig.config.store, 'SELECT id FROM campaign_left_out UNION ALL SELECT id FROM messages'))
    .toEqual([]);
});

test('a mistake is mended by a follow-up of a cancelled campaign, with each person’s time zone', async () => {
  const rig = await startShop();
  const fields = { sendAt: '2099-01-01T00:00:00Z', sendWindow: { from: '09:00', to: '21:00', timeZoneColumn: 'zone' } };
  const list = range(1600).map((index) => `${person(index)},N${index},${index % 2 ? 'Asia/Tokyo' : 'Europe/Paris'}\n`);
  const source = await launch(rig, `phone,name,zone\n${list.join('')}`, fields);
  await rig.sender.cancelCampaign(source);
  const id = await draft(rig, undefined, fields);
  const added = await rig.http('POST', `/v1/campaigns/${id}/recipients?fromCampaign=${source}&who=unsent`);
  expect(added.body).toMatchObject({ added: 1600, columns: { 2: 'zone' } });
  expect((await reportOf(rig, id)).map(({ to, name }) => to + name)).toEqual(
    range(1600).map((at) => `'${person(at)}N${at}`),
  );
  expect((await rig.sender.reviewCampaign(id)).startsAt).toBe('2099-01-01T00:00:00.000Z');
});

test('the review warns of what cannot work, and counts who was messaged too recently', async () => {
  const rig = await startShop({ tenants: { acme: { marketingGap: '24h' } } });
  await reaches(rig, await launch(rig, 2), 'finished');
  const capped = await rig.sender.reviewCampaign(await draft(rig, listOf(5, 1)));
  expect(capped).toMatchObject({ recipients: 4, leftOut: { frequency_cap: 1 }, billed: { total: 4 }, warnings: [] });

  await rig.sender.recordInbound({ number: 'shop', from: person(0) });
  await rig.http('POST', '/v1/pauses', { tenant: 'acme' });
  const id = await draft(rig, 3, { content: text('Hi {{name}}'), sendAt: '2020-01-01T00:00:00Z' });
  await expect
    .poll(() => rig.sender.reviewCampaign(id))
    .toMatchObject({
      billed: { total: 0 },
      warnings: [
        { code: 'window_closed', message: expect.stringContaining('for 2 of them') },
        { code: 'start_passed' },
        { code: 'paused' },
      ],
    });
});

test('with a learnt account, a template that does not fit is refused, but a look-up that fails refuses nothing', async () => {
  const rig = await startShop();
  const id = await draft(rig, 1, { content: offer(['name', 'name']) });
  await expect(rig.sender.startCampaign(id)).rejects.toThrow('its body takes {{1}}');
  rig.mock.configure({ lookUpFault: 2 });
  expect((await rig.sender.startCampaign(id)).state).toBe('running');
});

test('rows that the provider holds for its assessment show until they are sent', async () => {
  const rig = await startShop();
  rig.mock.intercept(({ to }) => (to === person(0) ? undefined : { messageStatus: 'held_for_quality_assessment' }));
  const id = await launch(rig, 3);
  await reaches(rig, id, { state: 'finished', heldForQuality: 2 });
  await rig.mock.postStatus(
    rig.mock.accepted.find(({ to }) => to === person(1)),
    'sent',
  );
  await reaches(rig, id, { heldForQuality: 1 });
});

test('the list is searched by name, id and number, however far back', async () => {
  const rig = await startShop();
  const names = ['Été 100%', 'Winter', ...range(25).map((index) => `Sale ${index}`)];
  const ids = [];
  for (const name of names)
    ids.push(await draft(rig, undefined, { name, tenant: 'bank', from: name === 'Winter' ? 'desk' : 'shop' }));
  const found = async (query) => (await rig.sender.listCampaigns(query)).data.map(({ name }) => name);
  expect(await found({ search: 'ÉTÉ' })).toEqual(['Été 100%']);
  expect(await found({ search: '%' })).toEqual(['Été 100%']);
  expect(await found({ search: ids[1] })).toEqual(['Winter']);
  expect(await found({ from: 'desk' })).toEqual(['Winter']);
  expect(await found({ search: 'sale' })).toEqual(names.slice(2).reverse());
  expect(await found({ search: 'sale', tenant: 'acme' })).toEqual([]);
});

test('a program’s proxies and getters are copied once, and what cannot be stored is refused', async () => {
  const rig = await startShop();
  const hours = { from: '09:00', to: '21:00', timeZone: 'UTC' };
  let reads = 0;
  const content = {
    get type() {
      return reads++ === 0 ? 'text' : 'image';
    },
    text: { body: 'Hi' },
  };
  const id = await draft(rig, undefined, { content, sendWindow: new Proxy(hours, {}) });
  await rig.sender.updateCampaign(id, {
    sendWindow: new Proxy({ from: '10:00', to: '11:00', timeZoneColumn: 'zone' }, {}),
  });
  expect(await look(rig, id)).toMatchObject({ content: text('Hi'), sendWindow: { from: '10:00' } });
  for (const fields of [
    { content: { type: 'image', image: { id: '{{img}}\u0000' } } },
    {
      sendWindow: {
        get from() {
          throw new Error('no');
        },
      },
    },
    { defaults: { unused: 'x' } },
    { rate: 0 },
    { rate: Number.NaN },
  ]) {
    await expect(draft(rig, undefined, fields)).rejects.toMatchObject({ code: 'invalid_request' });
  }
});
