import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { open } from '../../src/entry/embedded/start.js';
import { start } from '../../src/index.js';
import { startMock } from '../../src/mock/index.js';
import { Service } from '../../src/service/service.js';
import { emptyStore } from './store.js';
import { USED_THREADS } from './used-threads.js';

export const ADMIN_KEY = 'admin-key-for-tests-0001';
export const ACME_KEY = 'acme-key-for-tests-00001';
export const BANK_KEY = 'bank-key-for-tests-00001';
export const APP_SECRET = 'app-secret-for-tests';
export const EVENT_SECRET = `whsec_${Buffer.from('event-secret-for-tests-0').toString('base64')}`;
export const SHOP_ID = '200000000000001';
export const DESK_ID = '200000000000002';
export const WABA_ID = '100000000000001';

export const person = (index) => `+4477009${String(index).padStart(5, '0')}`;
export const text = (body = 'Hello') => ({ type: 'text', text: { body } });
export const template = (name = 'offer') => ({ type: 'template', template: { name, language: { code: 'en_GB' } } });
export const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);

export function merge(base, change) {
  const isPlain = (value) => value?.constructor === Object;
  if (!isPlain(base) || !isPlain(change)) return change;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(change).map(([key, value]) => [key, merge(base[key], value)])),
  };
}

/** Tenants acme and bank share the number shop. The number desk, of another account, is bank's alone. */
export function baseConfig(store, baseUrl) {
  return {
    listen: '127.0.0.1:0',
    store,
    adminKey: ADMIN_KEY,
    threads: 1,
    apps: { main: { appSecret: APP_SECRET, verifyToken: 'verify-me' } },
    accounts: {
      main: { token: 'token-main', app: 'main', baseUrl },
      other: { token: 'token-other', app: 'main', baseUrl },
    },
    numbers: {
      shop: { account: 'main', phoneNumberId: SHOP_ID, tenants: ['acme', 'bank'], rate: 1000 },
      desk: { account: 'other', phoneNumberId: DESK_ID, tenants: ['bank'], rate: 1000 },
    },
    tenants: { acme: { key: ACME_KEY }, bank: { key: BANK_KEY, criticalTemplates: ['login_code'] } },
  };
}

export async function callApi(url, method, path, body, key = ADMIN_KEY, headers = {}) {
  const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
  const response = await fetch(url + path, {
    method,
    headers: {
      ...(key && { authorization: `Bearer ${key}` }),
      ...(!isRaw && { 'content-type': 'application/json' }),
      ...headers,
    },
    body: isRaw ? body : JSON.stringify(body),
  });
  const raw = await response.text();
  const isJson = response.headers.get('content-type')?.includes('json');
  return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(raw) : raw };
}

export function recordingLogger() {
  const logs = [];
  const logAt = (level) => (fields, message) => logs.push({ level, message, ...fields });
  const logger = { debug() {}, info: logAt('info'), warn: logAt('warn'), error: logAt('error') };
  return { logs, logger };
}

/** For anything with a `sender` and its `config`. */
export function shortcuts(rig) {
  return {
    reload(change) {
      rig.config = merge(rig.config, change);
      return rig.sender.reload(rig.config);
    },
    send: (message = {}) =>
      rig.sender.send({ tenant: 'acme', from: 'shop', to: person(1), content: text(), ...message }),
    sendMany: (count, message = {}, from = 1000) =>
      rig.sender.sendBatch(
        range(count, from).map((index) => ({
          tenant: 'acme',
          from: 'shop',
          to: person(index),
          content: template(),
          ...message,
        })),
      ),
    async all(query = {}) {
      const messages = [];
      for (let cursor = undefined as string | null | undefined; cursor !== null; ) {
        const page = await rig.sender.listMessages({ ...query, limit: 500, cursor });
        messages.push(...page.data);
        cursor = page.next;
      }
      return messages;
    },
    get: ({ id }) => rig.sender.getMessage(id),
  };
}

/**
 * A real fairlane in this process, with threads, in front of a real mock provider. Both stop when the test ends.
 * The mock can post webhooks, but posts only the `statuses` that are asked for.
 */
export const startRig = (...setup) =>
  rigOf(async (config, options) => open(await Service.start(config, options, USED_THREADS)), ...setup);

/** For tests of the threads themselves, and of their connections. */
export const startRigWithOwnThreads = (...setup) => rigOf(start, ...setup);

async function rigOf(start, changes = {}, { statuses = [], webhook = {}, ...mockOptions } = {}) {
  const mock = await startMock(mockOptions);
  const { logs, logger } = recordingLogger();
  const rig = {
    mock,
    logs,
    config: merge(baseConfig(await emptyStore(), mock.baseUrl), changes),
    sender: undefined,
    async start() {
      rig.sender = await start(rig.config, { logger });
      mock.configure({
        webhook: { url: `${rig.sender.url}/webhooks/main`, appSecret: APP_SECRET, statuses, ...webhook },
      });
    },
    async restart() {
      await rig.sender.stop();
      await rig.start();
    },
    /** Resolves once fairlane has the provider's facts and templates for every number. */
    async learnt() {
      for (const from of Object.keys(rig.config.numbers))
        await expect.poll(() => rig.sender.listTemplates({ from }).catch(() => undefined)).toBeDefined();
    },
    http: (...call) => callApi(rig.sender.url, ...call),
    /** Resolves with the message once it matches. A string stands for its state. */
    async until({ id }, expected) {
      await expect
        .poll(() => rig.sender.getMessage(id))
        .toMatchObject(typeof expected === 'string' ? { state: expected } : expected);
      return rig.sender.getMessage(id);
    },
  };
  Object.assign(rig, shortcuts(rig));
  onTestFinished(async () => {
    await rig.sender?.stop();
    await mock.stop();
  });
  await rig.start();
  return rig;
}

/** Stands at a tenant's event URL or a forwarding target. `answer` gives the status, or nothing to hang. */
export async function startReceiver(answer = () => 200) {
  const posts = [];
  const server = createServer(async (request, response) => {
    const raw = await readText(request).catch(() => undefined);
    if (raw === undefined) return;
    const post = { headers: request.headers, raw, body: JSON.parse(raw) };
    posts.push(post);
    const status = answer(post);
    if (status) response.writeHead(status).end();
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { posts, url: `http://127.0.0.1:${server.address().port}/hook` };
}
