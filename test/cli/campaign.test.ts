import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, listOf, OFFER, people, reaches, recipientsOf } from '../support/campaigns.js';
import { COMMAND } from '../support/daemon.js';
import { ACME_KEY, person, startRig, text, WABA_ID } from '../support/rig.js';
import { scratchFolder } from '../support/store.js';

const SEND = 'send list.csv --from shop --template offer --language en_GB --param name';

async function startShop(files, templates = [OFFER]) {
  const rig = await startRig({ numbers: { shop: { wabaId: WABA_ID } } }, { templates });
  const cwd = scratchFolder();
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(cwd, name), contents);
  const env = { ...process.env, FAIRLANE_URL: rig.sender.url, FAIRLANE_KEY: ACME_KEY };
  const run = (line) =>
    new Promise((resolve) => {
      execFile(process.execPath, [...COMMAND, 'campaign', ...line.split(' ')], { cwd, env }, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });
  return { rig, run, cwd, campaigns: async () => (await rig.sender.listCampaigns()).data };
}

test('one command sends a file, and others list and report it', async () => {
  const { rig, run, cwd, campaigns } = await startShop({ 'list.csv': listOf(600) });
  expect(await run(SEND)).toMatchObject({ code: 0, stdout: expect.stringContaining('600 of 600 done: 600 accepted') });
  expect(recipientsOf(rig.mock.requests)).toEqual(people(600));

  const [{ id }] = await campaigns();
  expect((await run('list')).stdout).toMatch(new RegExp(`${id} +list.csv +acme +shop +finished +600 +600`));
  const rows = JSON.parse((await run(`report ${id} --json`)).stdout);
  expect(rows.map(({ row, to, name }) => [row, to, name])).toEqual(
    people(600).map((to, at) => [`${at + 2}`, to, `Name ${at}`]),
  );
  await run(`report ${id} -o out.csv`);
  expect(readFileSync(join(cwd, 'out.csv'), 'utf8')).toBe((await run(`report ${id}`)).stdout);
  expect(await run(`report ${id} -o out.csv`)).toMatchObject({ code: 1, stderr: expect.stringContaining('exists') });
});

test('what is not started leaves no draft, and says why', async () => {
  const { rig, run, campaigns } = await startShop({
    'list.csv': `${listOf(2)}12,Short\n`,
    'good.csv': listOf(2),
    'header.csv': listOf(0),
  });
  for (const [line, code, says] of [
    [`${SEND.replace('list', 'good')} --dry-run`, 0, `Row 3, to ${person(1)}:\n  Hello Name 1\n`],
    [`${SEND.replace('list', 'header')} --json`, 1, 'no rows below its header'],
    [`${SEND} --from-campaign cmp_00000001`, 2, '--who'],
    [`${SEND} --dry-run`, 1, 'Row 4, phone: "12"'],
    [`${SEND} --dry-run --json`, 1, '"rejected": 1'],
    [`${SEND} --strict`, 1, 'Nothing was sent'],
    [`${SEND} name`, 1, 'its body takes {{1}}'],
    [`${SEND} --phone-column tel`, 1, '--phone-column is "tel"'],
    [SEND.replace('list', 'absent'), 1, 'absent.csv is not there'],
    [`${SEND} --send-window 9:00-21:00`, 2, '--time-zone'],
    ['send list.csv --from shop', 2, '--template'],
  ]) {
    const result = await run(line);
    expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(says)]);
  }
  expect([await campaigns(), rig.mock.requests]).toEqual([[], []]);
});

test('flags fill a header, named parameters and a button', async () => {
  const components = [
    { type: 'HEADER', format: 'IMAGE' },
    { type: 'BODY', text: '{{first}}' },
    { type: 'BUTTONS', buttons: [{ type: 'URL', url: 'https://shop.example/{{1}}' }] },
  ];
  const files = { 'list.csv': `phone,name,code\n${person(1)},Zoë,X1\n`, 'hero.png': Buffer.alloc(100) };
  const { rig, run } = await startShop(files, [{ ...OFFER, components }]);
  const line = `${SEND.replace('name', 'first=name')} --header-image hero.png --button-param code --json`;
  expect(JSON.parse((await run(`${line} --dry-run`)).stdout)).toMatchObject({
    recipients: { obstacles: [] },
    campaign: null,
  });
  expect(JSON.parse((await run(line)).stdout).campaign.counts.accepted).toBe(1);
  expect(rig.mock.accepted[0].body.template.components.map(({ parameters }) => parameters[0])).toEqual([
    { type: 'image', image: { id: rig.mock.uploads[0].id } },
    { type: 'text', parameter_name: 'first', text: 'Zoë' },
    { type: 'text', text: 'X1' },
  ]);
});

test('a failed row shows in the exit code, and a retry mends it', async () => {
  const files = { 'list.csv': listOf(3), 'hi.json': JSON.stringify(text('Hi {{name}}')) };
  const { rig, run, campaigns } = await startShop(files);
  rig.mock.intercept(({ to }) => (to === person(1) ? { error: 131047 } : undefined));
  const sent = await run('send list.csv --from shop --content hi.json');
  expect(sent).toMatchObject({ code: 1, stdout: expect.stringContaining('1 window_closed') });
  rig.mock.intercept();
  const [{ id }] = await campaigns();
  expect((await run(`retry ${id}`)).stdout).toContain('Requeued: 1');
  expect((await run(`show ${id} --watch`)).code).toBe(0);
});

test('a test goes alone, a second run is refused, and a follow-up takes the failures', async () => {
  const components = [{ type: 'HEADER', format: 'DOCUMENT' }, ...OFFER.components];
  const files = { 'list.csv': `${listOf(3)}${person(3)},\n`, 'menu.pdf': Buffer.alloc(100) };
  const { rig, run, campaigns } = await startShop(files, [{ ...OFFER, components }]);
  const tested = await run(
    `${SEND} --default name=friend --header-document https://shop.example/May%20menu.pdf?v=2 --test-to ${person(9)}`,
  );
  expect(tested).toMatchObject({ code: 0, stdout: expect.stringContaining('(document May menu.pdf https:') });
  expect(tested.stdout).toContain(`The test to ${person(9)} is accepted`);

  const line = `${SEND} --default name=friend --header-document menu.pdf --rate 100`;
  rig.mock.intercept(({ to }) => (to === person(1) ? { error: 131047 } : undefined));
  expect((await run(line)).code).toBe(1);
  rig.mock.intercept();
  const [{ id, rate }] = await campaigns();
  expect(await run(line)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`--allow-repeat is needed: ${id}`),
  });
  expect((await run(line.replace('list.csv', `--from-campaign ${id} --who failed`))).code).toBe(0);
  expect([rate, recipientsOf(rig.mock.accepted)]).toEqual([100, [...people(4), person(9)]]);
  expect((await run(`${line} --allow-repeat`)).code).toBe(0);
});

test('pause, resume and cancel do as the calls do', async () => {
  const { rig, run } = await startShop({});
  const id = await launch(rig, 5, { sendAt: '2099-01-01T00:00:00Z' });
  for (const [verb, state] of Object.entries({ pause: 'paused', resume: 'scheduled', cancel: 'cancelled' })) {
    expect((await run(`${verb} ${id}`)).stdout).toContain(`is ${state}`);
    await reaches(rig, id, state);
  }
  expect((await run(`resume ${id}`)).code).toBe(1);
});
