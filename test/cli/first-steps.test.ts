import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readConfigFile } from '../../src/config/file.js';
import { resolveConfig } from '../../src/config/resolve.js';
import { freePort } from '../support/programs.js';
import { callApi, person, SHOP_ID, text } from '../support/rig.js';
import { scratchFolder } from '../support/store.js';
import { fairlane, launch } from './run.js';

test('init, mock, check, serve and send deliver a newcomer’s first message and campaign', async () => {
  const cwd = scratchFolder();
  const { key } = (await fairlane(['init', '--mock', '--json'], { cwd })).json();
  const address = `127.0.0.1:${await freePort()}`;
  const mock = launch(['mock', '--port', '0', '--webhook-url', `http://${address}/webhooks/main`]);
  const [, mockAddress] = await mock.printed(/baseUrl to http:\/\/([\d.:]+)\//);
  const file = join(cwd, 'fairlane.yaml');
  writeFileSync(
    file,
    readFileSync(file, 'utf8').replace('127.0.0.1:8080', address).replace('127.0.0.1:9090', mockAddress),
  );

  expect((await fairlane(['check', '--json'], { cwd })).json()).toMatchObject({ problems: 0, warnings: 0 });
  await launch(['serve'], { cwd }).printed(/"ready"/);
  const env = { FAIRLANE_URL: `http://${address}`, FAIRLANE_KEY: key };
  const sent = await fairlane(['send', '--from', 'shop', '--to', person(1), '--text', 'Hi', '--wait', 'read'], { env });
  expect(sent).toMatchObject({ code: 0, stdout: expect.stringMatching(/^msg_\S+ +read /) });

  writeFileSync(join(cwd, 'list.csv'), 'Name;Mobile\nZoë;07700 900124\nWei;+65 9123 4567\n');
  const campaign = 'campaign send list.csv --from shop --country GB --template sale --language en_GB --param name';
  expect(await fairlane(campaign.split(' '), { cwd, env })).toMatchObject({ code: 0 });
  expect(await mock.signal('SIGINT')).toMatchObject({ code: 0, stderr: expect.stringContaining('Accepted: 3.') });
});

test('init writes a private, valid file with fresh keys, and never overwrites', async () => {
  const [file, other] = [scratchFolder(), scratchFolder()].map((folder) => join(folder, 'fairlane.yaml'));
  expect((await fairlane(['init', '--config', file])).stdout).toContain('fairlane check --config');
  await fairlane(['init', '--config', other]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const env = { WHATSAPP_TOKEN: 'token', WHATSAPP_APP_SECRET: 'secret', WHATSAPP_PHONE_NUMBER_ID: SHOP_ID };
  const [first, second] = await Promise.all([file, other].map((each) => readConfigFile(each, env)));
  expect(resolveConfig(first).numbers.get('shop').phoneNumberId).toBe(SHOP_ID);
  expect(first.adminKey).not.toBe(second.adminKey);

  const before = readFileSync(file, 'utf8');
  expect(await fairlane(['init', '--config', file])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('exists already'),
  });
  expect(readFileSync(file, 'utf8')).toBe(before);
});

test('mock plays the faults that it is given, and refuses a port in use', async () => {
  const [url, port] = await launch(['mock', '--port', '0', '--fault', '131000=100%']).printed(/http:\S+:(\d+)\/v25\.0/);
  const message = { messaging_product: 'whatsapp', to: person(1), ...text() };
  expect((await callApi(url, 'POST', `/${SHOP_ID}/messages`, message)).body.error.code).toBe(131000);
  expect(await fairlane(['mock', '--port', port])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--port'),
  });
});

test.each([
  [['--version'], 0, /^\d+\.\d+/],
  [['send', '--help'], 0, /Examples:/],
  [['serv'], 2, /Did you mean serve/],
  [['mock', '--port', '70000'], 2, /from 0 to 65535/],
  [['mock', '--port', '0', '--fault', 'cut=200%'], 1, /--fault is "cut=200%"/],
  [['demo', '--duration', 'soon'], 1, /--duration is not valid/],
])('%j exits with %i', async (args, code, says) => {
  const result = await fairlane(args);
  expect(result.stdout + result.stderr).toMatch(says);
  expect(result.code).toBe(code);
});
