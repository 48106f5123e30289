import { createHmac } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Agent, request } from 'undici';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startMock } from '../../src/mock/index.js';
import { card, follow, hasBrowser, main, press, shareBrowser, shows } from '../support/browser.js';
import { selfSigned } from '../support/certificate.js';
import { startDaemon } from '../support/daemon.js';
import { freePort, isInstalled, launch } from '../support/programs.js';
import { ADMIN_KEY, APP_SECRET, baseConfig, merge, person, template } from '../support/rig.js';
import { emptyStore, scratchFolder } from '../support/store.js';

const NGINX = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, 'nginx'))
  .find((path) => existsSync(path));

/** nginx with the configuration in the docs. Only its addresses and paths are changed. */
async function startProxy(upstream) {
  const [folder, port] = [scratchFolder(), await freePort()];
  const { file, tls } = selfSigned(folder);
  const documented = /```nginx\n(.*?)```/s
    .exec(readFileSync('docs/guides/deployment.md', 'utf8'))[1]
    .replace(/127\.0\.0\.1:808\d/g, upstream)
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('10.0.0.0/8', '127.0.0.1')
    .replace(/\/etc\/ssl\/[\w.]+/g, file)
    .replaceAll('/var/log/nginx', folder);
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`);
  const http = `http { access_log off; ${paths.join(' ')}\n${documented} }`;
  writeFileSync(join(folder, 'nginx.conf'), `daemon off; master_process off; pid nginx.pid; events {} ${http}`);
  const nginx = launch(NGINX, ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
  onTestFinished(() => nginx.kill());

  const url = `https://127.0.0.1:${port}`;
  async function call(localAddress, path, options = {}) {
    const dispatcher = new Agent({ localAddress, connect: { ca: tls.cert }, pipelining: 0 });
    const { statusCode, body } = await request(url + path, { ...options, dispatcher });
    await body.dump();
    return statusCode;
  }
  await expect.poll(() => call('127.0.0.1', '/healthz').catch(() => nginx.output)).toBe(200);
  return { url, call, log: () => readFileSync(join(folder, 'fairlane.log'), 'utf8') };
}

describe.skipIf(!hasBrowser || !isInstalled(NGINX, 'nginx', 'nginx'))('behind nginx', () => {
  const open = shareBrowser();

  test('only webhooks are public, and the dashboard outlives a freeze, a restart and a proxy’s errors', async () => {
    const mock = await startMock({ tokens: ['renewed-token'] });
    onTestFinished(() => mock.stop());
    const config = { ...baseConfig(await emptyStore(), mock.baseUrl), listen: `127.0.0.1:${await freePort()}` };
    const daemon = await startDaemon(config);
    const proxy = await startProxy(config.listen);

    const body = '{"object":"whatsapp_business_account",  "entry":[],"note":"Zoë"}';
    const signature = `sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}`;
    const webhook = { method: 'POST', body, headers: { 'x-hub-signature-256': signature } };
    const headers = { authorization: `Bearer ${ADMIN_KEY}`, 'content-type': 'application/json' };
    expect(await proxy.call('127.0.0.2', '/webhooks/main', webhook)).toBe(200);
    expect(await proxy.call('127.0.0.2', '/v1/status', { headers })).toBe(403);
    expect(await proxy.call('127.0.0.1', `/v1/messages?to=${person(1).slice(1)}`, { headers })).toBe(200);

    const page = await open(`${proxy.url}/#key=${ADMIN_KEY}`, { ignoreHTTPSErrors: true });
    const isLive = () => expect.poll(() => main(page).innerText()).not.toMatch('last known');
    await press(page, 'Pause everything');
    await press(page, 'Pause it all');
    await shows(card(page, 'Alerts'), 'paused for all messages');
    // Over nginx's default limit on a body.
    const message = { from: 'shop', to: person(1), content: template() };
    const batch = JSON.stringify({ tenant: 'acme', messages: [message] }).padEnd(2_000_000);
    expect(await proxy.call('127.0.0.1', '/v1/messages/batch', { method: 'POST', headers, body: batch })).toBe(202);

    daemon.child.kill('SIGSTOP');
    await shows(main(page), /slow to answer.*last known state.*Bulk/s);
    daemon.child.kill('SIGCONT');
    await isLive();

    await daemon.signal('SIGTERM');
    await shows(main(page), /not answering.*last known state.*Bulk/s);
    await press(page, 'Resume');
    await shows(card(page, 'Results'), 'No answer came');
    const restarted = await startDaemon(config);
    await isLive();
    expect(mock.accepted).toEqual([]);
    await press(page, 'Resume');
    await shows(main(page), 'Put a new token in the settings');
    restarted.rewrite(merge(config, { accounts: { main: { token: 'renewed-token' } } }));
    await press(page, 'Reload the settings');
    await expect.poll(() => mock.accepted).toHaveLength(1);

    await follow(page, 'Numbers');
    for (const status of [401, 404, 429]) {
      await page.route('**/v1/status*', (route) => route.fulfill({ status, body: '<h1>No</h1>' }), { times: 1 });
      await shows(main(page), /last known state.*shop/s);
      await isLive();
    }
    expect(proxy.log()).toMatch('/v1/messages');
    expect(proxy.log()).not.toMatch(person(1).slice(1));
  });
});
