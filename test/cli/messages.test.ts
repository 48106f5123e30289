import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { ACME_KEY, ADMIN_KEY, person, startRig } from '../support/rig.js';
import { fairlane, scratchFile } from './run.js';

async function setUp() {
  const rig = await startRig();
  const env = { FAIRLANE_URL: rig.sender.url, FAIRLANE_KEY: ACME_KEY };
  const run = (...args) => fairlane(args, { env });
  return { ...rig, run, send: (...flags) => run('send', '--from', 'shop', '--to', person(1), ...flags) };
}

test.each([
  [
    ['Ada', 'https://example.com/?a=b', '=x=1'],
    [{ text: 'Ada' }, { text: 'https://example.com/?a=b' }, { text: 'x=1' }],
  ],
  [['first_name=Ada'], [{ parameter_name: 'first_name', text: 'Ada' }]],
])('a template takes the parameters %j', async (params, parameters) => {
  const { mock, send } = await setUp();
  const flags = params.flatMap((param) => ['--param', param]);
  const result = await send('--template', 'offer', '--language', 'en_GB', ...flags, '--wait', '--json');
  expect([result.code, result.json().state]).toEqual([0, 'accepted']);
  expect(mock.accepted[0].body.template.components[0].parameters).toEqual(
    parameters.map((each) => ({ type: 'text', ...each })),
  );
});

test('a file is uploaded and sent with its caption, and --content goes as written', async () => {
  const { mock, send } = await setUp();
  await send('--file', scratchFile('Invoice.PDF', Buffer.alloc(300_000, 1)), '--text', 'Thanks', '--wait');
  expect(mock.uploads).toMatchObject([{ bytes: 300_000, mimeType: 'application/pdf' }]);
  expect(mock.accepted[0].body.document).toEqual({
    id: mock.uploads[0].id,
    caption: 'Thanks',
    filename: 'Invoice.PDF',
  });

  const content = { type: 'location', location: { latitude: 51.5, longitude: -0.12 } };
  await send('--content', scratchFile('place.json', content), '--wait');
  expect(mock.accepted[1].body).toMatchObject(content);
});

test('the exit code tells failed from still waiting, and both from a daemon that is away', async () => {
  const { mock, sender, send } = await setUp();
  expect(await send('--text', 'Hi', '--wait', 'read', '--timeout', '200ms')).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('fairlane explain msg_'),
  });
  await expect.poll(() => mock.accepted).toHaveLength(1);
  mock.intercept(() => ({ error: 131026 }));
  expect(await send('--text', 'Hi', '--wait')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('failed (not_on_whatsapp)'),
  });
  await sender.stop();
  expect(await send('--text', 'Hi')).toMatchObject({ code: 3, stderr: expect.stringContaining('fairlane serve') });
});

test('a send whose answer is lost can be repeated as its error says, and is queued once', async () => {
  const { http, send, all } = await setUp();
  const proxy = createServer(async (request, response) => {
    await http('POST', request.url, await json(request), ACME_KEY);
    response.destroy();
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());

  const lost = await send('--text', 'Hi', '--url', `http://127.0.0.1:${proxy.address().port}`);
  expect(lost.code).toBe(3);
  const advised = /--idempotency-key [\w-]+/.exec(lost.stderr)?.[0].split(' ') ?? [];
  expect((await send('--text', 'Hi', ...advised)).code).toBe(0);
  expect(await all()).toHaveLength(1);
});

test.each([
  [[], 2, /nothing to send/],
  [['--template', 'offer'], 2, /needs --language/],
  [['--template', 'offer', '--text', 'Hi'], 2, /cannot be used with/],
  [['--text', 'Hi', '--key', ''], 1, /Set FAIRLANE_KEY/],
  [['--text', 'Hi', '--key', ADMIN_KEY], 1, /tenant is missing/],
  [['--text', 'Hi', '--to', '12', '--json'], 1, /"path": "to"/],
  [['--text', 'Hi', '--url', 'localhost'], 1, /--url .* is no address/],
  [['--file', 'absent.png'], 1, /absent\.png is not there/],
  [['--file', 'setup.exe'], 1, /no type that WhatsApp takes/],
])('%j is refused with the fix, and nothing is queued', async (flags, code, says) => {
  const { send, all } = await setUp();
  expect(await send(...flags)).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(says) });
  expect(await all()).toEqual([]);
});

test('an upload that is refused half way, broken JSON and another server each get their own words', async () => {
  const { mock, send } = await setUp();
  const large = scratchFile('large.png', Buffer.alloc(20 * 2 ** 20));
  expect((await send('--file', large)).stderr).toMatch(/is over|larger|at most/);
  expect((await send('--content', scratchFile('a.json', '{"type":'))).stderr).toContain('is not JSON');
  expect((await send('--text', 'Hi', '--url', mock.url)).stderr).toContain('is not fairlane’s');
});

test('status shows a hold, and explain says that a message waits for it', async () => {
  const { mock, send, run } = await setUp();
  mock.intercept(() => ({ error: 190 }));
  const { id } = (await send('--text', 'Hi', '--json')).json();
  await expect.poll(async () => (await run('status')).stdout).toMatch(/held .*token_expired/);
  expect((await run('status', '--json')).json().caller.tenant).toBe('acme');
  expect((await run('explain', id)).stdout).toMatch(/Why this lane.*Waited.*Timeline/s);
  expect((await run('explain', id, '--json')).json().waits.map(({ reason }) => reason)).toContain('held');
  expect(await run('explain', '../status')).toMatchObject({ code: 1, stderr: expect.stringContaining('no message') });
});
