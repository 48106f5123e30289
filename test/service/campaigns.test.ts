import { describe, expect, test } from 'vitest';
import {
  draft,
  launch,
  listOf,
  look,
  OFFER,
  offer,
  people,
  reaches,
  recipientsOf,
  reportOf,
} from '../support/campaigns.js';
import {
  ACME_KEY,
  BANK_KEY,
  EVENT_SECRET,
  person,
  range,
  startReceiver,
  startRig,
  text,
  WABA_ID,
} from '../support/rig.js';

const FAR = '2099-01-01T00:00:00.000Z';
const refusal = (code, message) => ({ code, message: expect.stringContaining(message) });

test('over HTTP, a file becomes messages, and a report accounts for each row', async () => {
  const events = await startReceiver();
  const tenants = { acme: { events: { url: events.url, secret: EVENT_SECRET } } };
  const rig = await startRig({ tenants }, { statuses: ['delivered'] });
  const call = (method, path, body) => rig.http(method, `/v1/campaigns${path}`, body, ACME_KEY);
  const made = await call('POST', '', { name: 'Spring', from: 'shop', content: offer() });
  expect(made).toMatchObject({ status: 201, body: { state: 'draft', total: 0, tenant: 'acme' } });
  const { id } = made.body;

  const file = `Handy;Name\n07700 900001;Zoë\n+44 7700 900001;Again\n12;Short\n07700 900002;"A ""B"""\n`;
  const added = await call('POST', `/${id}/recipients?country=GB&phoneColumn=Handy`, file);
  expect(added.body).toMatchObject({
    ...{ added: 2, duplicates: 1, rejected: 1, columns: ['Handy', 'Name'] },
    problems: [{ row: 4, column: 'Handy' }],
    samples: [{ row: 2, to: '+447700900001' }, { row: 5 }],
  });
  expect(rig.mock.requests).toEqual([]);

  expect((await call('POST', `/${id}/start`)).body.state).toBe('running');
  await reaches(rig, id, { state: 'finished', counts: { delivered: 2 }, forecast: { limitedBy: null } });
  for (const { to, content } of added.body.samples) {
    expect(rig.mock.requests.find((request) => request.to === to).body).toMatchObject(content);
  }
  const report = await call('GET', `/${id}/report.csv`);
  expect(report.headers.get('content-type')).toBe('text/csv; charset=utf-8');
  expect(report.body).toMatch(/^row,to,state,.*,name\r\n2,'\+447700900001,delivered,.*,Zoë\r\n5,.*,"A ""B"""\r\n$/);
  const campaignEvents = () => events.posts.map(({ body }) => body.type).filter((type) => type.startsWith('campaign'));
  await expect.poll(() => campaignEvents().sort()).toEqual(['campaign.finished', 'campaign.running']);
});

test('another tenant can neither see nor touch a campaign', async () => {
  const rig = await startRig();
  const id = await draft(rig, 1);
  const verbs = ['start', 'pause', 'resume', 'cancel', 'retry', 'recipients'].map((verb) => ['POST', `/${verb}`, {}]);
  for (const [method, path, body] of [
    ['GET', ''],
    ['GET', '/report.csv'],
    ['PATCH', '', {}],
    ['DELETE', ''],
    ...verbs,
  ]) {
    expect((await rig.http(method, `/v1/campaigns/${id}${path}`, body, BANK_KEY)).status).toBe(404);
  }
  expect((await rig.http('GET', '/v1/campaigns', undefined, BANK_KEY)).body.data).toEqual([]);
  expect(await look(rig, id)).toMatchObject({ state: 'draft', total: 1 });
});

test('the list is paged, newest first, and filters by state', async () => {
  const rig = await startRig();
  const ids = [await draft(rig), await launch(rig, 1, { sendAt: FAR }), await draft(rig)];
  const first = await rig.sender.listCampaigns({ limit: 2 });
  const second = await rig.sender.listCampaigns({ limit: 2, cursor: first.next });
  expect([...first.data, ...second.data].map(({ id }) => id)).toEqual(ids.toReversed());
  expect(second.next).toBeNull();
  expect((await rig.sender.listCampaigns({ state: 'scheduled' })).data).toMatchObject([{ id: ids[1] }]);
  expect((await rig.sender.listCampaigns({ state: 'running' })).data).toEqual([]);
});

test('a draft that could never go is refused, by field', async () => {
  const rig = await startRig();
  const hours = { from: '09:00', to: '21:00' };
  const cyclic = { type: 'text' };
  cyclic.text = cyclic;
  for (const [fields, message] of [
    [{ from: 'desk' }, 'from is not a number of tenant acme'],
    [{ content: { type: 'template', template: { name: 'offer' } } }, 'content.template.language is missing'],
    [{ content: cyclic }, 'content'],
    [{ expiresAt: '2001-01-01T00:00:00Z' }, 'expiresAt is in the past'],
    [{ sendAt: FAR, expiresAt: FAR }, 'expiresAt is not after sendAt'],
    [{ sendWindow: hours }, 'sendWindow needs a timeZone'],
    [{ sendWindow: { ...hours, timeZone: 'IST' } }, 'sendWindow.timeZone is not'],
    [{ sendWindow: { ...hours, to: '25:00', timeZone: 'UTC' } }, 'sendWindow.to'],
  ]) {
    await expect(draft(rig, undefined, fields)).rejects.toMatchObject(refusal('invalid_request', message));
  }
  await expect(launch(rig, undefined)).rejects.toMatchObject(refusal('conflict', 'no recipients'));
});

describe('controls', () => {
  test('started twice at once, 300 rows are sent once each', async () => {
    const rig = await startRig({ numbers: { shop: { wabaId: WABA_ID } } }, { templates: [OFFER] });
    const id = await draft(rig, 300);
    const [one, other] = await Promise.all([rig.sender.startCampaign(id), rig.sender.startCampaign(id)]);
    expect(one.startedAt).toBe(other.startedAt);
    await reaches(rig, id, 'finished');
    expect((await rig.sender.startCampaign(id)).state).toBe('finished');
    expect(recipientsOf(rig.mock.requests)).toEqual(people(300));
    await expect(rig.sender.addRecipients(id, listOf(1))).rejects.toMatchObject(refusal('conflict', 'is finished'));
  });

  test('a cancel shows at once in the counts and the report, and is final', async () => {
    const rig = await startRig();
    const id = await launch(rig, 1200, { sendAt: FAR });
    const cancelled = { state: 'cancelled', counts: { queued: 0, skipped: 1200 }, reasons: { cancelled: 1200 } };
    expect(await rig.sender.cancelCampaign(id)).toMatchObject(cancelled);
    expect((await reportOf(rig, id)).map(({ row, reason }) => `${row} ${reason}`)).toEqual(
      range(1200, 2).map((row) => `${row} cancelled`),
    );
    for (const verb of ['cancel', 'pause']) expect(await rig.sender[`${verb}Campaign`](id)).toMatchObject(cancelled);
    for (const verb of ['start', 'resume', 'retry', 'delete']) {
      await expect(rig.sender[`${verb}Campaign`](id)).rejects.toMatchObject(refusal('conflict', 'is cancelled'));
    }
    await expect.poll(async () => (await rig.all({ campaign: id, state: 'skipped' })).length).toBe(1200);
    expect(await look(rig, id)).toMatchObject(cancelled);
    expect(rig.mock.requests).toEqual([]);
  });

  test('clearing sendAt sends a scheduled campaign now', async () => {
    const rig = await startRig();
    const id = await launch(rig, 3, { sendAt: FAR });
    const sendWindow = { from: '09:00', to: '21:00', timeZoneColumn: 'zone' };
    await expect(rig.sender.updateCampaign(id, { sendWindow })).rejects.toMatchObject({ code: 'conflict' });
    const changed = await rig.http('PATCH', `/v1/campaigns/${id}`, { sendAt: null, name: 'Now' });
    expect(changed.body).toMatchObject({ state: 'running', sendAt: null, name: 'Now' });
    await reaches(rig, id, { state: 'finished', counts: { accepted: 3 } });
  });

  test('each failure has its cause, and a retry takes only what may now succeed', async () => {
    const rig = await startRig();
    const outcomes = [{ error: 131026 }, { error: 131047 }, { failLater: 131049 }, 'html502'];
    rig.mock.intercept(({ to }) => outcomes[people(4).indexOf(to)]);
    await rig.sender.addOptOuts({ from: 'shop', contacts: [person(4)] });
    const id = await launch(rig, 6);
    const reasons = { not_on_whatsapp: 1, window_closed: 1, marketing_limit: 1, opted_out: 1 };
    await reaches(rig, id, { state: 'finished', counts: { failed: 3, unknown: 1, accepted: 1 }, reasons });
    expect((await reportOf(rig, id)).map((line) => [line.state, line.reason, line.error_code])).toEqual([
      ['failed', 'not_on_whatsapp', '131026'],
      ['failed', 'window_closed', '131047'],
      ['failed', 'marketing_limit', '131049'],
      ['unknown', '', ''],
      ['skipped', 'opted_out', ''],
      ['accepted', '', ''],
    ]);

    rig.mock.reset();
    expect((await rig.sender.retryCampaign(id)).requeued).toBe(1);
    expect((await rig.sender.retryCampaign(id)).requeued).toBe(0);
    expect((await rig.http('POST', `/v1/campaigns/${id}/retry`, { includeUnknown: true })).body.requeued).toBe(1);
    await reaches(rig, id, { state: 'finished', counts: { accepted: 3, unknown: 0 } });
    expect(recipientsOf(rig.mock.requests)).toEqual([person(1), person(3)]);
  });

  test('a retry requeues each row once, even one that fails again meanwhile', async () => {
    const rig = await startRig({ numbers: { shop: { rate: 100_000 } }, autoPause: { failures: '100%' } });
    rig.mock.intercept(() => ({ error: 131047 }));
    const id = await launch(rig, 700);
    await reaches(rig, id, 'finished');
    expect((await rig.sender.retryCampaign(id)).requeued).toBe(700);
    await reaches(rig, id, { state: 'finished', counts: { failed: 700 } });
    expect(rig.mock.requests).toHaveLength(1400);
  });
});

describe('templates', () => {
  const checked = (templates, changes = {}) =>
    startRig({ numbers: { shop: { wabaId: WABA_ID } }, ...changes }, { templates });

  test('a start is refused for what the provider would refuse, and a dry run says so first', async () => {
    const rig = await checked([{ ...OFFER, status: 'PAUSED', language: 'de' }, OFFER]);
    for (const [content, message] of [
      [offer(['name', 'name']), 'its body takes {{1}}, and the content gives 2'],
      [offer(['name'], 'fr'), 'exists only in de, en_GB'],
      [offer(['name'], 'de'), 'whose status is PAUSED'],
      [{ type: 'template', template: { name: 'off', language: { code: 'de' } } }, 'does not have'],
    ]) {
      const id = await draft(rig, undefined, { content });
      const { obstacles } = await rig.sender.addRecipients(id, listOf(1), { dryRun: true });
      expect(obstacles).toEqual([expect.stringContaining(message)]);
      await rig.sender.addRecipients(id, listOf(1));
      await expect(rig.sender.startCampaign(id)).rejects.toMatchObject(refusal('invalid_request', message));
    }
    expect(rig.mock.requests).toEqual([]);
  });

  test('a provider that cannot be asked keeps the draft, and says why', async () => {
    const rig = await checked([OFFER]);
    const id = await draft(rig, 1);
    rig.mock.configure({ tokens: ['another'] });
    await expect(rig.sender.startCampaign(id)).rejects.toMatchObject(refusal('provider_error', 'check the token'));
    rig.mock.configure({ tokens: undefined });
    expect((await rig.sender.startCampaign(id)).state).toBe('running');
  });

  test('every language in a column is checked, through pages of similar names', async () => {
    const others = range(250).map((index) => ({ name: `offer_${index}`, language: 'pt_BR' }));
    const rig = await checked([...others, OFFER, { ...OFFER, language: 'de' }]);
    const fields = { content: offer(['name'], '{{lang}}') };
    const list = (languages) => `phone,name,lang\n${languages.map((code, at) => `${person(at)},A,${code}\n`).join('')}`;
    await expect(launch(rig, list(['de', 'de', 'de', 'de', 'pt_BR']), fields)).rejects.toThrow('is pt_BR, but');
    await reaches(rig, await launch(rig, list(['de', 'en_GB']), fields), { counts: { accepted: 2 } });
  });

  test('named parameters, a button and an attachment that is uploaded once, by the marketing endpoint', async () => {
    const components = [
      { type: 'HEADER', format: 'IMAGE' },
      { type: 'BODY', text: 'Hello {{first}}' },
      { type: 'BUTTONS', buttons: [{ type: 'URL', url: 'https://shop.example/{{1}}' }] },
    ];
    const rig = await checked([{ ...OFFER, components }], { accounts: { main: { marketingEndpoint: true } } });
    const contentWith = async (tenant) => {
      const { id } = await rig.sender.uploadMedia({ tenant, contentType: 'image/png', body: Buffer.alloc(900) });
      const content = offer();
      content.template.components = [
        { type: 'header', parameters: [{ type: 'image', image: { id } }] },
        { type: 'body', parameters: [{ type: 'text', parameter_name: 'first', text: '{{name}}' }] },
        { type: 'button', sub_type: 'url', index: 0, parameters: [{ type: 'text', text: '{{phone}}' }] },
      ];
      return { content };
    };
    await expect(launch(rig, 1, await contentWith('bank'))).rejects.toThrow('which this tenant does not have');
    await reaches(rig, await launch(rig, 40, await contentWith('acme')), { counts: { accepted: 40 } });
    expect(rig.mock.uploads).toHaveLength(1);
    expect(new Set(rig.mock.requests.map(({ endpoint }) => endpoint))).toEqual(new Set(['marketing_messages']));
  });
});

test('no cell of a report can run as a formula, and Excel is told the encoding', async () => {
  const rig = await startRig();
  const cells = ['=1+1', '+1', '-2', '@SUM(A1)', '＝1', 'a;=1+1', 'a\n =1', 'a-b'];
  const list = cells.map((state, index) => `${JSON.stringify({ phone: person(index), state })}\n`).join('');
  const id = await draft(rig, list, { content: text('{{state}}') });
  const expected = ["'=1+1", "'+1", "'-2", "'@SUM(A1)", "'＝1", "a;'=1+1", "a\n' =1", 'a-b'];
  expect((await reportOf(rig, id)).map((line) => line['{{state}}'])).toEqual(expected);
  const [first] = await (await rig.sender.campaignReport(id)).toArray();
  expect(first.subarray(0, 3).toString('hex')).toBe('efbbbf');
});
