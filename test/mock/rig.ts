import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { startMock } from '../../src/mock/index.js';

export const NUMBER = '200000000000001';
export const PHONE = '+447700900123';
export const SECRET = 'app-secret';

export const template = (name, components = undefined, code = 'en_GB') => ({
  type: 'template',
  template: { name, language: { code }, components },
});

/** A mock that stops with the test, and a client for it. */
export async function rig(options = {}) {
  const mock = await startMock(options);
  onTestFinished(() => mock.stop());
  async function call(path, init = {}) {
    const response = await fetch(`${mock.baseUrl}/${path}`, { headers: { authorization: 'Bearer good' }, ...init });
    const body = await response.json();
    return { status: response.status, headers: response.headers, body, code: body.error?.code };
  }
  function send(fields = {}, path = `${NUMBER}/messages`, init = {}) {
    const message = { messaging_product: 'whatsapp', to: PHONE, type: 'text', text: { body: 'Hi' }, ...fields };
    return call(path, { method: 'POST', body: JSON.stringify(message), ...init });
  }
  return { mock, call, send };
}

/** The same, with a server that receives its webhooks. It answers with `answers` in turn, then with 200. */
export async function rigWithWebhooks(options = {}, webhook = {}, answers = []) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ raw: await text(request), signature: request.headers['x-hub-signature-256'] });
    response.writeHead(answers.shift() ?? 200).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/hook`;
  const changes = () => posts.flatMap(({ raw }) => JSON.parse(raw).entry).flatMap((entry) => entry.changes);
  const statuses = () => changes().flatMap(({ value }) => value.statuses ?? []);
  const failures = () => statuses().flatMap(({ errors = [] }) => errors.map(({ code }) => code));
  const client = await rig({ ...options, webhook: { url, appSecret: SECRET, ...webhook } });
  return { ...client, url, posts, changes, statuses, failures };
}
