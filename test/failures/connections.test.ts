import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createServer as createTlsServer } from 'node:tls';
import { expect, onTestFinished, test, vi } from 'vitest';
import { start } from '../../src/index.js';
import { startMock } from '../../src/mock/index.js';
import { openPool } from '../../src/transport/pool.js';
import { selfSigned } from '../support/certificate.js';
import { startDaemon } from '../support/daemon.js';
import { baseConfig, merge, person, range, startRigWithOwnThreads as startRig, template } from '../support/rig.js';
import { emptyStore, scratchFolder } from '../support/store.js';

async function mockForTest(options) {
  const mock = await startMock(options);
  onTestFinished(() => mock.stop());
  return mock;
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** Joins a socket to the mock, and records what it sends. */
function relay(socket, mock) {
  const link = { socket, sent: '' };
  const upstream = connect(Number(new URL(mock.baseUrl).port), '127.0.0.1');
  for (const each of [socket, upstream])
    each.on('error', () => {}).on('close', () => [socket.destroy(), upstream.destroy()]);
  socket
    .on('data', (chunk) => (link.sent += chunk))
    .pipe(upstream)
    .pipe(socket);
  return link;
}

function sendBulk(daemon, count) {
  const messages = range(count).map((index) => ({
    tenant: 'acme',
    from: 'shop',
    to: person(index),
    content: template(),
  }));
  return daemon.http('POST', '/v1/messages/batch', { messages });
}

const isSend = ({ sent }) => /^POST \S+\/messages /m.test(sent);

test('a customer’s message opens connections ahead of the reply, which passes over one that has been closed', async () => {
  const mock = await mockForTest();
  const links = [];
  const port = await listen(createTcpServer((socket) => links.push(relay(socket, mock))));
  const rig = await startRig({ accounts: { main: { baseUrl: `http://127.0.0.1:${port}/v25.0` } } });
  await rig.learnt();
  const unused = () => links.filter(({ sent }) => sent === '');
  expect(unused()).toEqual([]);

  await rig.sender.recordInbound({ number: 'shop', from: person(1) });
  // The second pair replaces the first before a server would close it.
  await expect.poll(() => unused().length).toBeGreaterThanOrEqual(4);
  const spares = unused();
  spares.at(-1).socket.destroy();
  await sleep(50);
  await rig.until(await rig.send(), { state: 'accepted', attempts: [{ outcome: 'accepted' }] });
  expect(spares.filter(isSend)).toHaveLength(1);
});

test.each([
  ['goes through the proxy', '', true],
  ['goes round it for NO_PROXY', '127.0.0.1', false],
])('a send or look-up %s', async (_, noProxy, isProxied) => {
  const mock = await mockForTest();
  const links = [];
  const proxy = createServer().on('connect', (_request, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    links.push(relay(socket, mock));
  });
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('http_proxy', `http://127.0.0.1:${await listen(proxy)}`).stubEnv('no_proxy', noProxy);
  const rig = await startRig({ accounts: { main: { baseUrl: mock.baseUrl } } });
  await rig.learnt();
  for (const index of range(2)) await rig.until(await rig.send({ to: person(index) }), 'accepted');
  expect(links.filter(isSend)).toHaveLength(isProxied ? 1 : 0);
  expect(links.some(({ sent }) => sent.startsWith('GET '))).toBe(isProxied);
});

test('a proxy that is not a URL is refused without being quoted', async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('https_proxy', 'me:secret at proxy');
  const config = baseConfig(await emptyStore(), 'http://127.0.0.1:1/v25.0');
  await expect(start(config)).rejects.toThrow(/^HTTPS_PROXY or HTTP_PROXY is not a URL\. Write one/);
});

test('a process that was frozen reads the answers that have arrived before it gives up on them', async () => {
  const mock = await mockForTest({ latencyMs: 700 });
  const daemon = await startDaemon(merge(baseConfig(await emptyStore(), mock.baseUrl), { sendTimeout: '1500ms' }));
  await sendBulk(daemon, 8);
  await expect.poll(() => mock.requests.length, { interval: 5 }).toBe(8);
  daemon.child.kill('SIGSTOP');
  await sleep(1800).finally(() => daemon.child.kill('SIGCONT'));
  const states = async () => (await daemon.http('GET', '/v1/messages')).body.data.map(({ state }) => state);
  await expect.poll(states).not.toContain('sending');
  expect(await states()).toEqual(Array(8).fill('accepted'));
});

/** A TLS server in front of the mock, with a certificate that only `env` makes trusted. */
async function behindTls(mock) {
  const { file, tls } = selfSigned(scratchFolder());
  const port = await listen(createTlsServer(tls, (socket) => relay(socket, mock)));
  return { baseUrl: `https://127.0.0.1:${port}/v25.0`, env: { NODE_EXTRA_CA_CERTS: file } };
}

test('over TLS, a burst of bulk goes once each, and a login code does not wait for its connections', async () => {
  const mock = await mockForTest({ latencyMs: 1500, rate: 100_000 });
  const { baseUrl, env } = await behindTls(mock);
  const config = merge(baseConfig(await emptyStore(), baseUrl), { numbers: { shop: { rate: 100_000 } } });
  const daemon = await startDaemon(config, { env });
  await sendBulk(daemon, 250);
  await expect.poll(() => mock.requests.length, { interval: 5 }).toBeGreaterThan(0);
  await daemon.http('POST', '/v1/messages', {
    tenant: 'bank',
    from: 'shop',
    to: person(999),
    content: template('login_code'),
  });

  const accepted = async () => (await daemon.http('GET', '/v1/messages?state=accepted&limit=500')).body.data;
  await expect.poll(accepted, { timeout: 30_000 }).toHaveLength(251);
  const recipients = mock.requests.map(({ to }) => to);
  expect(new Set(recipients).size).toBe(recipients.length);
  expect(recipients.slice(0, -1).join()).toContain(person(999).slice(1));
});

test('a provider whose certificate is not trusted is sent nothing', async () => {
  const mock = await mockForTest();
  const daemon = await startDaemon(baseConfig(await emptyStore(), (await behindTls(mock)).baseUrl));
  const message = { tenant: 'acme', from: 'shop', to: person(1), content: template() };
  const { id } = (await daemon.http('POST', '/v1/messages', message)).body;
  await expect
    .poll(async () => (await daemon.http('GET', `/v1/messages/${id}`)).body.attempts[0])
    .toMatchObject({ outcome: 'unsent', error: { message: expect.stringContaining('certificate') } });
  expect(mock.requests).toHaveLength(0);
});

test('over TLS, bulk that waits too long for a connection goes later, and is no sign of an outage', async () => {
  const mock = await mockForTest({ latencyMs: 1500, rate: 100_000 });
  const { baseUrl, env } = await behindTls(mock);
  // Its patience of 0.8 s ends before the pace has allowed 400 connections, and before any comes free.
  const changes = { sendTimeout: '8s', numbers: { shop: { rate: 100_000 } } };
  const daemon = await startDaemon(merge(baseConfig(await emptyStore(), baseUrl), changes), { env });
  await sendBulk(daemon, 380);
  const accepted = async () => (await daemon.http('GET', '/v1/messages?state=accepted&limit=500')).body.data;
  await expect.poll(accepted, { timeout: 40_000, interval: 500 }).toHaveLength(380);
  expect(mock.requests).toHaveLength(380);
  expect((await accepted()).some(({ attempts }) => attempts[0].outcome === 'unsent')).toBe(true);
  expect(daemon.logs.filter(({ alert }) => alert?.kind === 'hold')).toEqual([]);
});

test('a request whose lease has run out is handed back unwritten, and the next one goes', async () => {
  const mock = await mockForTest();
  const outcomes = [];
  const pool = openPool(1, { written() {}, ended: (_, outcome) => outcomes.push(outcome), crashed() {} });
  onTestFinished(() => pool.close());
  const route = { origin: mock.url, path: '/v25.0/1/messages', headers: [] };
  for (const [index, withinMs] of [0, Infinity].entries()) {
    pool.send([{ route, to: '1', body: '{}', keepReply: false, cell: 0 }], { timeoutMs: 20_000, withinMs });
    await expect.poll(() => outcomes, { timeout: 20_000 }).toHaveLength(index + 1);
  }
  // Being handed back, it does not count towards an outage hold.
  expect(outcomes[0]).toMatchObject({ kind: 'unsent', wasHandedBack: true });
  expect(outcomes[1].error.code).toEqual(expect.any(Number));
});
