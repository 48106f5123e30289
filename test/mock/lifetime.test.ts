import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Agent } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { selfSigned } from '../support/certificate.js';
import { scratchFolder } from '../support/store.js';
import { rig } from './rig.js';

const run = promisify(execFile);

test('a stopped mock lets its process end, whatever was pending', async () => {
  const program = `
    import { once } from 'node:events';
    import { startMock } from 'fairlane/mock';
    const refuser = await startMock();
    const webhook = { url: refuser.url, appSecret: 's', retryDelaysMs: [3_600_000] };
    const mock = await startMock({ latencyMs: 3_600_000, webhook });
    const retried = await mock.postWebhook({});
    const waiting = fetch(mock.baseUrl + '/1/messages', { method: 'POST' }).catch(() => 'cut');
    await once(mock, 'request');
    await Promise.all([mock.stop(), refuser.stop()]);
    console.log(retried + ' ' + (await waiting));`;
  const { stdout } = await run(process.execPath, ['--input-type=module', '-e', program], { timeout: 30_000 });
  expect(stdout).toBe('400 cut\n');
});

test('the mock speaks HTTPS when given a certificate', async () => {
  const { tls } = selfSigned(scratchFolder());
  const { mock } = await rig({ tls });
  const agent = new Agent({ connect: { ca: tls.cert } });
  onTestFinished(() => agent.destroy());
  const { statusCode } = await agent.request({ origin: mock.url, path: '/v25.0/1?access_token=a', method: 'GET' });
  expect([new URL(mock.url).protocol, statusCode]).toEqual(['https:', 200]);
});
