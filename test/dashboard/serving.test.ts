import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BIN } from '../support/daemon.js';
import { startRig } from '../support/rig.js';

test('the page and all that it names are served with no key, under a policy that allows only this origin', async () => {
  const { sender } = await startRig();
  const page = await fetch(sender.url);
  expect(page.headers.get('content-type')).toBe('text/html; charset=utf-8');
  const policy = page.headers.get('content-security-policy');
  expect(policy).toContain("default-src 'none'");
  expect(policy).toContain("frame-ancestors 'none'");
  expect(policy).not.toMatch(/unsafe|https?:|data:|\*/);

  const named = [...(await page.text()).matchAll(/(?:href|src)="([^"]+)"/g)].map(([, path]) => path);
  const replies = await Promise.all(named.map((path) => fetch(new URL(path, sender.url))));
  expect(replies.map(({ status, headers }) => `${status} ${headers.get('content-type')}`)).toEqual([
    '200 image/svg+xml; charset=utf-8',
    '200 text/css; charset=utf-8',
    '200 text/javascript; charset=utf-8',
  ]);
  expect((await fetch(`${sender.url}/dashboard/other.js`)).status).toBe(404);
});

test.skipIf(process.platform === 'win32')('the build leaves the command executable', () => {
  expect(statSync(BIN).mode & 0o111).toBe(0o111);
});
