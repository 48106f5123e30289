import { createHash, randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { ACME_KEY, ADMIN_KEY, DESK_ID, SHOP_ID, startRig, WABA_ID } from '../support/rig.js';
import { MESSAGES, metaMessage, RECEIPT, rawCall, TOKEN } from './graph.js';

/** A rig whose account `main` has a provider that only notes what reaches it. */
async function startWatchedRig(answer = (response) => response.end('{"success":true}')) {
  const seen = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    // fairlane's own look-ups.
    if (/fields=(verified_name,display_phone_number,status|id,name,language)/.test(decodeURIComponent(url)))
      return response.writeHead(404).end();
    seen.push({ method, url, headers, body: await readText(request).catch(() => undefined) });
    answer(response);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${server.address().port}/meta/v25.0`;
  const rig = await startRig({ accounts: { main: { baseUrl } }, numbers: { shop: { wabaId: WABA_ID } } });
  return { rig, seen };
}

test('receipts, media, templates and number details reach the provider, and its answers come back', async () => {
  const rig = await startRig({}, { templates: [{ name: 'offer', language: 'en_GB', components: [] }] });
  const call = (method, path, body?) => rig.http(method, `/v21.0/${path}`, body, TOKEN);

  const typing = { ...RECEIPT, typing_indicator: { type: 'text' } };
  expect((await call('POST', `${SHOP_ID}/messages`, typing)).body).toEqual({ success: true });
  expect(rig.mock.receipts).toHaveLength(1);

  const file = randomBytes(3 * 1024 * 1024);
  const body = new FormData();
  body.set('messaging_product', 'whatsapp');
  body.set('file', new Blob([file], { type: 'application/pdf' }), 'terms.pdf');
  const upload = await fetch(`${rig.sender.url}/v21.0/${SHOP_ID}/media?access_token=${TOKEN}`, {
    method: 'POST',
    body,
  });
  const { id } = await upload.json();
  expect((await call('GET', id)).body.sha256).toBe(createHash('sha256').update(file).digest('hex'));
  expect((await call('DELETE', id)).body).toEqual({ success: true });
  expect(await call('GET', id)).toMatchObject({ status: 400, body: { error: { code: 100, error_subcode: 33 } } });

  expect((await call('GET', `${WABA_ID}/message_templates?name=offer`)).body.data).toMatchObject([{ name: 'offer' }]);
  expect((await call('GET', `${SHOP_ID}?fields=throughput`)).body).toHaveProperty('throughput');
  expect(await rig.all()).toEqual([]);
});

test('a call keeps its query, body and token, and loses the headers that could change its meaning', async () => {
  const { rig, seen } = await startWatchedRig((response) =>
    response.writeHead(201, { 'x-app-usage': '{}', 'set-cookie': 'a=b', 'content-type': 'application/json' }).end('{}'),
  );
  const headers = { 'content-type': 'text/plain', cookie: 'a=b', 'x-http-method-override': 'PUT' };
  const answer = await rig.http('POST', `/v14.0/${WABA_ID}/message_templates?a=%7B+b`, '{ "é": 1 }', TOKEN, headers);
  await rig.http('POST', `${MESSAGES}?to=447700900001&type=text&access_token=${TOKEN}`, RECEIPT, null);

  expect(seen).toMatchObject([
    { url: `/meta/v25.0/${WABA_ID}/message_templates?a=%7B+b`, body: '{ "é": 1 }' },
    { url: `/meta/v25.0/${SHOP_ID}/messages?access_token=${TOKEN}`, body: JSON.stringify(RECEIPT) },
  ]);
  expect(seen[0].headers).toMatchObject({ authorization: `Bearer ${TOKEN}`, 'content-type': 'text/plain' });
  expect(Object.keys(seen[0].headers).filter((name) => /cookie|override/.test(name))).toEqual([]);
  expect(seen[1].headers.authorization).toBeUndefined();
  expect([answer.status, answer.headers.get('x-app-usage'), answer.headers.get('set-cookie')]).toEqual([
    201,
    '{}',
    null,
  ]);
});

test('nothing is relayed for a fairlane key, a stranger, or another account’s token', async () => {
  const { rig, seen } = await startWatchedRig();
  const codes = [
    [ACME_KEY, 10],
    [ADMIN_KEY, 10],
    ['wrong', 190],
    [null, 190],
    ['token-other', 190],
  ];
  for (const [key, code] of codes) {
    expect((await rig.http('POST', MESSAGES, RECEIPT, key)).body.error.code).toBe(code);
    for (const path of [SHOP_ID, `${WABA_ID}/message_templates`])
      expect((await rig.http('GET', `/v25.0/${path}`, undefined, key)).body.error.code).toBe(code);
  }
  expect((await rig.http('GET', `/v25.0/${DESK_ID}`, undefined, 'token-other')).status).toBe(200);
  expect(seen).toEqual([]);
});

test('no spelling of a send is relayed', async () => {
  const { rig, seen } = await startWatchedRig();
  const message = JSON.stringify(metaMessage());
  const batch = [{ method: 'POST', relative_url: `${SHOP_ID}/messages` }];
  const edges = [
    'Messages',
    '%6dessages',
    'messages.json',
    'messages//',
    '/messages',
    'messages;a',
    'messages/1',
    '%zz',
  ];
  const calls = [
    ...edges.map((edge) => ['POST', `/v25.0/${SHOP_ID}/${edge}`, message]),
    ['POST', `/v25.0/${SHOP_ID}/media/../messages`, message],
    ['POST', `/v25.0/${SHOP_ID}%2Fmessages`, message],
    ['POST', `/v25.0/${SHOP_ID}/message_qrdls/..%2Fmessages`, message],
    ['PUT', MESSAGES, message],
    ['GET', `${MESSAGES}?method=post&to=447700900001`],
    ['POST', `${MESSAGES}?messaging_product=whatsapp&to=447700900001&type=text`],
    ['POST', MESSAGES, 'messaging_product=whatsapp&to=447700900001&type=text'],
    ['POST', MESSAGES, JSON.stringify({ ...metaMessage(), ...RECEIPT })],
    ...['/v25.0', '/v25.0/', `/v25.0/${SHOP_ID}`].map((path) => ['POST', path, JSON.stringify({ batch })]),
    ['POST', `/v25.0/${SHOP_ID}`, `batch=${JSON.stringify(batch)}`],
    ['GET', `/v25.0/${SHOP_ID}?%62atch[0]=1`],
  ];
  for (const call of calls) {
    expect(await rawCall(rig, ...call), call.join(' ')).toMatchObject({ status: 400, body: { error: { code: 100 } } });
  }
  expect(seen).toEqual([]);
  expect(await rig.all()).toEqual([]);
});

test('the calls that manage templates, encryption, syncing and usernames are relayed', async () => {
  const { rig, seen } = await startWatchedRig();
  const edges = ['unpause', 'upsert_message_templates', 'whatsapp_business_encryption', 'smb_app_data', 'username'];
  for (const edge of edges) expect((await rig.http('POST', `/v25.0/${SHOP_ID}/${edge}`, {}, TOKEN)).status).toBe(200);
  expect(seen.map(({ url }) => url.split('/').at(-1))).toEqual(edges);
});

test('a redirect is not followed, and a broken answer becomes an error in Meta’s shape', async () => {
  const script = [
    (response) => response.writeHead(302, { location: '/elsewhere' }).end(),
    (response) => response.writeHead(503).end('<html>'),
    (response) => response.destroy(),
  ];
  const { rig, seen } = await startWatchedRig((response) => script.shift()(response));
  while (script.length > 0) {
    const answer = await rig.http('GET', `/v25.0/${SHOP_ID}`, undefined, TOKEN);
    expect(answer).toMatchObject({ status: 502, body: { error: { code: 2 } } });
  }
  expect(seen).toHaveLength(3);
});

test('a body that is too large is refused unread', async () => {
  const { rig } = await startWatchedRig();
  for (const path of [MESSAGES, `/v25.0/${SHOP_ID}/media`]) {
    const answer = await rawCall(rig, 'POST', path, '{', { 'content-length': String(200 * 1024 * 1024) });
    expect(answer).toMatchObject({ status: 413, body: { error: { code: 100 } } });
  }
});
