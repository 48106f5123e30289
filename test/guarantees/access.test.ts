import { expect, test } from 'vitest';
import { ROUTES } from '../../src/entry/http/routes.js';
import { draft, launch, listOf, OFFER, offer } from '../support/campaigns.js';
import { ACME_KEY, BANK_KEY, DESK_ID, person, startRig, text } from '../support/rig.js';
import { dump } from '../support/tables.js';

const LATER = '2099-01-01T00:00:00Z';
const CUSTOMER = person(77);
const PRIVATE = 'for-the-bank-only';

/** These hold no tenant's data, and need no key. */
const OPEN = /^(health|readiness|describeApi|getDashboard\w+)$/;
/** A node writes these by itself, a refused send uses up ids, and what acme may do is audited. */
const HOUSEKEEPING = ['nodes', 'leases', 'lives', 'causes', 'sequences', 'known_numbers', 'audit'];

const imageOf = ({ media }) => ({ type: 'image', image: { id: media } });

/** The bank's things, at rest. Acme shares the number shop with it, and has no part in the number desk. */
async function startBank() {
  const rig = await startRig({ secretsKey: 'secrets-key-for-tests-000000000001' }, { templates: [OFFER] });
  const own = { tenant: 'bank', from: 'shop' };
  const waiting = { ...own, to: CUSTOMER, sendAt: LATER, metadata: PRIVATE, idempotencyKey: 'first' };
  const campaign = { ...own, name: PRIVATE, sendAt: LATER };
  await rig.sender.tenants.put('kept', {});
  await rig.sender.accounts.put('kept', { token: PRIVATE, baseUrl: rig.mock.baseUrl });
  await rig.sender.numbers.put('kept', { account: 'kept', phoneNumberId: '200000000000003', tenants: ['kept'] });
  await rig.sender.addOptOuts({ from: 'desk', contacts: [CUSTOMER] });
  await rig.learnt();
  const image = { mimeType: 'image/png', bytes: Buffer.from(PRIVATE) };
  await rig.mock.customerWrites({ phoneNumberId: DESK_ID, from: CUSTOMER.slice(1), attachment: image });
  const bank = {
    inbound: (await rig.sender.getConversation({ tenant: 'bank', from: 'desk', to: CUSTOMER })).data[0].id,
    pause: (await rig.sender.pause({ tenant: 'bank', lane: 'critical', note: PRIVATE })).id,
    key: (await rig.sender.createKey('bank', { label: PRIVATE })).id,
    queued: (await rig.send(waiting)).id,
    skipped: (await rig.sender.cancelMessage((await rig.send({ ...waiting, idempotencyKey: 'second' })).id)).id,
    draft: await draft(rig, listOf(1, 77), campaign),
    scheduled: await launch(rig, listOf(1, 77), campaign),
    media: (await rig.sender.uploadMedia({ tenant: 'bank', contentType: 'image/png', body: Buffer.from(PRIVATE) })).id,
  };
  return { rig, bank };
}

/** For each route, calls that aim at the bank's things, each with the status that acme's key must get. */
function attemptsOn(bank, ownDraft) {
  const message = { from: 'shop', to: person(1), content: text() };
  const campaign = { from: 'shop', name: 'Mine', content: offer() };
  const misuses = (body) => [
    { status: 403, body: { ...body, tenant: 'bank' } },
    { status: 400, body: { ...body, from: 'desk' } },
  ];
  const sends = [...misuses(message), { status: 400, body: { ...message, content: imageOf(bank) } }];
  const onMessages = [bank.queued, bank.skipped].map((id) => ({ status: 404, id }));
  const onCampaigns = (body = undefined) => [bank.draft, bank.scheduled].map((id) => ({ status: 404, id, body }));
  const optOut = [{ status: 400, body: { from: 'desk', contacts: [CUSTOMER] } }];
  const graph = [{ status: 403, body: { messaging_product: 'whatsapp', to: CUSTOMER, ...text() } }];
  const lists = (...queries) => [
    { status: 403, query: 'tenant=bank' },
    ...['', ...queries].map((query) => ({ status: 200, query })),
  ];
  const byFilter = [
    { status: 403, body: { tenant: 'bank' } },
    { status: 400, body: { from: 'desk' } },
    ...[{}, { to: CUSTOMER }, { campaign: bank.scheduled }].map((body) => ({ status: 200, body })),
  ];
  const customer = `to=${encodeURIComponent(CUSTOMER)}`;
  const definition = { name: 'offer', language: 'en', category: 'UTILITY' };
  return {
    send: sends,
    sendBatch: sends.map(({ status, body }) => ({ status, body: { messages: [message, body] } })),
    listMessages: lists('from=shop', 'from=desk', customer, `campaign=${bank.scheduled}`, 'include=content'),
    cancelMessages: byFilter,
    retryMessages: byFilter,
    getMessage: onMessages,
    cancelMessage: onMessages,
    retryMessage: onMessages,
    explain: onMessages,
    createCampaign: misuses(campaign),
    listCampaigns: lists(),
    getCampaign: onCampaigns(),
    updateCampaign: onCampaigns({ name: 'Mine' }),
    deleteCampaign: onCampaigns(),
    addRecipients: [
      ...onCampaigns(listOf(1)),
      { status: 404, id: ownDraft, query: `fromCampaign=${bank.scheduled}&who=unread` },
    ],
    putCampaignFile: onCampaigns(listOf(1)),
    getCampaignFile: onCampaigns(),
    clearRecipients: onCampaigns(),
    previewCampaign: onCampaigns(),
    reviewCampaign: onCampaigns(),
    testCampaign: onCampaigns({ to: person(1) }),
    startCampaign: onCampaigns(),
    pauseCampaign: onCampaigns(),
    resumeCampaign: onCampaigns(),
    cancelCampaign: onCampaigns(),
    retryCampaign: onCampaigns({}),
    campaignReport: onCampaigns(),
    takeover: [
      { status: 403, body: { tenant: 'bank', from: 'shop', to: CUSTOMER } },
      { status: 400, body: { from: 'desk', to: CUSTOMER } },
      { status: 200, body: { from: 'shop', to: CUSTOMER } },
    ],
    getConversation: [
      { status: 403, query: `tenant=bank&from=shop&${customer}` },
      { status: 400, query: `from=desk&${customer}` },
      { status: 200, query: `from=shop&${customer}` },
    ],
    markRead: [
      { status: 400, body: { from: 'desk', to: CUSTOMER } },
      { status: 404, body: { from: 'shop', to: CUSTOMER } },
    ],
    getInboundMedia: [{ status: 404, id: bank.inbound }],
    deleteMedia: [{ status: 404, id: bank.media }],
    listTemplates: [{ status: 400, query: 'from=desk' }],
    createTemplate: [
      { status: 400, body: { from: 'desk', ...definition } },
      { status: 403, body: { from: 'shop', ...definition } },
    ],
    deleteTemplate: [
      { status: 400, query: 'from=desk&name=offer' },
      { status: 403, query: 'from=shop&name=offer' },
    ],
    listEvents: lists(),
    replayEvents: [{ status: 403, body: { tenant: 'bank', since: '2020-01-01T00:00:00Z' } }],
    pause: [
      { status: 403, body: { tenant: 'bank' } },
      { status: 400, body: { number: 'desk' } },
    ],
    listPauses: [{ status: 200 }],
    resume: [{ status: 404, id: bank.pause }],
    usage: lists('number=desk'),
    usageCsv: lists('number=desk'),
    listAudit: lists(),
    listOptOuts: [{ status: 400, query: 'from=desk' }],
    addOptOuts: optOut,
    removeOptOuts: optOut,
    eraseContact: [
      { status: 403, body: { tenant: 'bank', contact: CUSTOMER } },
      { status: 200, body: { contact: CUSTOMER } },
    ],
    uploadMedia: [{ status: 403, query: 'tenant=bank', body: 'bytes' }],
    status: [{ status: 200 }, { status: 200, query: 'history=true' }],
    verifyWebhook: [{ status: 403, stranger: 403, query: `hub.mode=subscribe&hub.challenge=1&hub.verify_token=no` }],
    receiveWebhook: [{ status: 401, body: { entry: [] } }],
    graphSend: graph,
    graphSendMarketing: graph,
    graphGet: [{ status: 403 }],
    graphPost: graph,
    graphDelete: [{ status: 403 }],
  };
}

function pathOf({ url }, { id, query = '' }) {
  const values = { id, name: 'kept', app: 'main', version: '25.0', phoneNumberId: DESK_ID };
  return `${url.replaceAll(/:(\w+)(\(.*\))?/g, (_, name) => values[name]).replace('*', DESK_ID)}?${query}`;
}

async function contentsOf({ config }) {
  return Object.entries(await dump(config.store)).filter(([table]) => !HOUSEKEEPING.includes(table));
}

test.for([
  ['no key', null],
  ['a wrong key', 'nobodys-key-for-tests-01'],
  ['another tenant’s key', ACME_KEY],
])('with %s, no route shows or changes anything of a tenant’s', async ([, key]) => {
  const { rig, bank } = await startBank();
  const attempts = attemptsOn(bank, await draft(rig, 1));
  const before = await contentsOf(rig);

  for (const route of ROUTES) {
    const isOpen = OPEN.test(route.operationId);
    const byDefault = isOpen ? [{ status: 200, stranger: 200 }] : route.access === 'admin' && [{ status: 403 }];
    const calls = attempts[route.operationId] ?? byDefault;
    expect(calls, `attemptsOn() needs calls for ${route.operationId}`).toBeTruthy();
    for (const call of calls) {
      const path = pathOf(route, call);
      const { status, body } = await rig.http(route.method, path, call.body, key);
      const label = `${route.method} ${path} ${JSON.stringify(call.body)}`;
      expect.soft(status, label).toBe(key === ACME_KEY ? call.status : (call.stranger ?? 401));
      // A refusal, or the audit log, may repeat an id that the caller gave.
      const ids = status === 200 && route.operationId !== 'listAudit' ? Object.values(bank) : [];
      for (const secret of [PRIVATE, CUSTOMER.slice(1), '"bank"', '"desk"', ...ids])
        expect.soft(JSON.stringify(body), label).not.toContain(secret);
    }
  }

  expect(await contentsOf(rig)).toEqual(before);
  expect(rig.mock.requests).toEqual([]);
});

/** All that a key of each role may call, beside what needs no key. A `read` key may call each GET of a tenant's. */
const SENDING = [
  'send',
  'sendBatch',
  'getMessage',
  'uploadMedia',
  'deleteMedia',
  'markRead',
  'graphSend',
  'graphSendMarketing',
];

test.for(['read', 'send'])('a %s key is refused every other call, on its own tenant’s things too', async (role) => {
  const { rig, bank } = await startBank();
  const { key } = await rig.sender.createKey('bank', { role });
  const keyed = ROUTES.filter(({ operationId }) => !OPEN.test(operationId) && !operationId.endsWith('Webhook'));
  const allowed = [];
  for (const route of keyed) {
    const body = route.method === 'GET' ? undefined : {};
    const { status } = await rig.http(route.method, pathOf(route, { id: bank.queued }), body, key);
    if (status !== 403) allowed.push(route.operationId);
  }
  const reading = keyed.flatMap(({ method, access, operationId }) =>
    method === 'GET' && access === 'tenant' ? operationId : [],
  );
  expect(allowed.sort()).toEqual((role === 'read' ? reading : SENDING).toSorted());
});

test('the things that are hidden from others are there for their owner', async () => {
  const { rig, bank } = await startBank();
  for (const path of [`/v1/messages/${bank.queued}`, `/v1/campaigns/${bank.draft}`, '/v1/messages', '/v1/campaigns'])
    expect(JSON.stringify((await rig.http('GET', path, undefined, BANK_KEY)).body)).toContain(PRIVATE);
  const message = { from: 'desk', to: CUSTOMER, content: imageOf(bank) };
  expect((await rig.http('POST', '/v1/messages', message, BANK_KEY)).status).toBe(202);
});

test('a campaign cannot start with another tenant’s attachment', async () => {
  const { rig, bank } = await startBank();
  const id = await draft(rig, 1, { content: imageOf(bank) });
  const { status, body } = await rig.http('POST', `/v1/campaigns/${id}/start`, undefined, ACME_KEY);
  expect([status, body.error.message]).toEqual([400, expect.stringContaining('this tenant does not have')]);
});

test('an idempotency key does not reach another tenant’s message', async () => {
  const { rig, bank } = await startBank();
  const message = { from: 'shop', to: CUSTOMER, content: text(), idempotencyKey: 'first' };
  const { body } = await rig.http('POST', '/v1/messages', message, ACME_KEY);
  expect(body.tenant).toBe('acme');
  expect(body.id).not.toBe(bank.queued);
});
