import { expect, onTestFinished, test } from 'vitest';
import { readConfigFile } from '../../src/config/file.js';
import { resolveConfig } from '../../src/config/resolve.js';
import { Inquiry } from '../../src/entry/cli/check/inquiry.js';
import { checkNumber } from '../../src/entry/cli/check/number.js';
import { startMock } from '../../src/mock/index.js';
import { GraphClient } from '../../src/transport/graph-client.js';
import { APP_SECRET, baseConfig, merge, SHOP_ID, startRig, WABA_ID } from '../support/rig.js';
import { emptyStore } from '../support/store.js';
import { fairlane, scratchFile } from './run.js';

const LOGIN_CODE = { name: 'login_code', language: 'en_GB' };
const number = (details) => ({ numbers: { [SHOP_ID]: details } });

async function setUp(provider = {}, changes = {}) {
  const webhook = { url: 'http://127.0.0.1/webhooks/main', appSecret: APP_SECRET };
  const mock = await startMock({ templates: [LOGIN_CODE], webhook, ...provider });
  onTestFinished(() => mock.stop());
  const base = merge(baseConfig(await emptyStore(), mock.baseUrl), {
    numbers: { shop: { rate: 80, wabaId: WABA_ID }, desk: undefined },
  });
  const file = scratchFile('fairlane.json', merge(base, changes));
  return { mock, file, check: (...flags) => fairlane(['check', '--config', file, ...flags]) };
}

async function findingsOf(provider, changes) {
  const settings = resolveConfig(await readConfigFile((await setUp(provider, changes)).file));
  const client = new GraphClient();
  onTestFinished(() => client.close());
  const findings = await checkNumber(new Inquiry(client, settings, settings.numbers.get('shop')));
  return findings.filter(({ level }) => level !== 'ok');
}

test('a sound configuration passes, and nothing is sent', async () => {
  const { mock, check } = await setUp();
  const { code, stdout } = await check();
  expect(stdout).toContain('login_code is approved in en_GB');
  expect(stdout).toContain('Problems: 0. Warnings: 0.');
  expect([code, mock.counts.requests]).toEqual([0, 0]);
});

test.each([
  ['a bad token', 'problem', /190.*accounts\.main\.token/, { tokens: ['another'] }],
  ['a wrong id', 'problem', /numbers\.shop\.phoneNumberId/, { strictNumbers: true }],
  ['a wrong wabaId', 'problem', /numbers\.shop\.wabaId/, { strictNumbers: true, ...number({ wabaId: '7' }) }],
  ['a banned number', 'problem', /BANNED.*blocked for the phone number/, number({ status: 'BANNED' })],
  ['low quality', 'warning', /quality rating is low/, number({ quality: 'RED' })],
  ['too high a rate', 'problem', /numbers\.shop\.rate to 80/, {}, { numbers: { shop: { rate: 200 } } }],
  [
    'too high a daily limit',
    'problem',
    /dailyRecipients to 2000\b/,
    number({ messagingLimit: 'TIER_2K' }),
    { accounts: { main: { dailyRecipients: 10_000 } } },
  ],
  ['no subscription', 'problem', /subscribed_apps/, { wabas: { [WABA_ID]: { subscribed: false } } }],
  [
    'an override',
    'warning',
    /desk\.example\/in, which bypasses/,
    number({ callbackOverride: 'https://desk.example/in?key=1' }),
  ],
  [
    'a template that only sounds alike',
    'problem',
    /login_code does not exist/,
    { templates: [{ ...LOGIN_CODE, name: 'login_code_2' }] },
  ],
  ['a paused template', 'problem', /PAUSED in en_GB/, { templates: [{ ...LOGIN_CODE, status: 'PAUSED' }] }],
])('%s is a %s', async (_name, level, says, provider, changes = {}) => {
  const found = await findingsOf(provider, changes);
  expect(found.map((finding) => `${finding.says} ${finding.fix}`).join(' ')).toMatch(says);
  expect(found[0].level).toBe(level);
});

test('a number needs no rate, limit or wabaId, and its templates are still checked', async () => {
  const bare = { numbers: { shop: { rate: undefined, wabaId: undefined } } };
  const limited = number({ messagingLimit: 'TIER_250' });
  expect(await findingsOf(limited, bare)).toEqual([]);
  expect(await findingsOf({ ...limited, templates: [] }, bare)).toMatchObject([
    { says: expect.stringContaining('does not exist') },
  ]);
});

test('numbers that were added through the API are checked, beside a running daemon', async () => {
  const numbers = { shop: { rate: undefined }, desk: { rate: undefined } };
  const tokens = ['token-main', 'token-other'];
  const rig = await startRig(
    { secretsKey: 'a-long-key-for-stored-tokens', numbers },
    { tokens, templates: [LOGIN_CODE] },
  );
  await rig.sender.accounts.put('cafe', { token: 'expired', baseUrl: rig.mock.baseUrl });
  await rig.sender.numbers.put('counter', { account: 'cafe', phoneNumberId: '200000000000009', tenants: ['acme'] });
  const check = (changes) => fairlane(['check', '--config', scratchFile('f.json', merge(rig.config, changes))]);
  expect(await check({})).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/counter\n.*190.*accounts\.cafe\.token.*Problems: 1\./s),
  });
  expect((await check({ secretsKey: 'another-long-key-for-tokens' })).stdout).toMatch(
    /accounts\.cafe was added.*secretsKey/s,
  );
});

test('a template is found on a later page', async () => {
  const others = Array.from({ length: 250 }, (_, index) => ({ ...LOGIN_CODE, name: `login_code_${index}` }));
  expect(await findingsOf({ templates: [...others, LOGIN_CODE] })).toEqual([]);
});

test('a provider that is away is one problem, and --offline does not ask it', async () => {
  const { mock, check } = await setUp();
  await mock.goDown();
  expect(await check()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/No answer from .*ECONNREFUSED.*Problems: 1\./s),
  });
  expect((await check('--offline')).code).toBe(0);
});

test('the provider’s text cannot steer the terminal', async () => {
  const { stdout } = await (await setUp(number({ status: 'ODD\u001b[2J\u009b2J\r' }))).check();
  expect(stdout).toContain('ODD [2J 2J');
});
