import { expect, test } from 'vitest';
import { OFFER } from '../support/campaigns.js';
import { ACME_KEY, ADMIN_KEY, person, SHOP_ID, startRig } from '../support/rig.js';
import { fairlane, launch } from './run.js';

async function setUp(changes = {}, mockOptions = {}) {
  const rig = await startRig(changes, mockOptions);
  const options = (key = ADMIN_KEY) => ({ env: { FAIRLANE_URL: rig.sender.url, FAIRLANE_KEY: key } });
  return { rig, options, run: (line, key = undefined) => fairlane(line.split(' '), options(key)) };
}

test('a wrong batch is paused, counted, cancelled and found in the audit log', async () => {
  const { rig, run } = await setUp();
  expect((await run('pause --tenant acme --note wrong')).stdout).toContain('fairlane resume pau_');
  await rig.sendMany(600);
  const [status, list, unfiltered, general, own] = await Promise.all([
    run('status'),
    run('messages list --tenant acme --since 1h --limit 550 --json'),
    run('messages cancel'),
    run('resume'),
    run('resume --all', ACME_KEY),
  ]);
  expect(status.stdout).toMatch(/paused .*tenant acme.*wrong/);
  expect(new Set(list.json().data.map(({ id }) => id)).size).toBe(550);
  expect([unfiltered.code, general.code, own.code]).toEqual([1, 1, 1]);

  expect((await run('messages cancel --tenant acme --dry-run')).stdout).toBe('600 messages would be cancelled.\n');
  expect((await run('messages cancel --tenant acme')).stdout).toBe('600 messages cancelled.\n');
  expect((await run('resume --tenant acme')).stdout).toMatch(/^Ended pau_/);
  expect((await run(`messages retry --state skipped --to ${person(1000)} --json`)).json()).toEqual({ count: 1 });
  await expect.poll(() => rig.mock.accepted.length).toBe(1);
  expect((await run('audit')).stdout).toMatch(
    /retryMessages.*\n.*resume.*\n.*adminKey +cancelMessages +acme +count=600/,
  );
});

test('keys, templates and usage', async () => {
  const { rig, run } = await setUp({}, { templates: [OFFER], statuses: ['sent'] });
  await rig.until(await rig.send(), 'sent');
  const made = await run('keys create --tenant acme --label reports --role read');
  const key = made.stdout.trim();
  const [templates, csv, usage, refused] = await Promise.all(
    ['templates --from shop', 'usage --since 7d --csv', 'usage', 'pause'].map((line) => run(line, key)),
  );
  expect(templates.stdout).toMatch(/offer +en_GB +MARKETING +APPROVED/);
  expect(csv.stdout).toMatch(/^day,.*\r\n.*,acme,shop,\w+,GB,1,/);
  expect(usage.stdout).toMatch(/acme +shop +\w+ +GB +1/);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('has the role read')]);

  const [id] = made.stderr.match(/key_\w+/);
  expect((await run('keys list --tenant acme')).stdout).toMatch(new RegExp(`${id} +reports +read +\\S+Z +\\S+Z`));
  await run(`keys revoke --tenant acme ${id}`);
  expect((await rig.http('GET', '/v1/usage', undefined, key)).status).toBe(401);
});

test('events tail prints one line an event, and goes on after a restart', async () => {
  const { rig, options } = await setUp({ tenants: { acme: { events: {} } } });
  const writes = (text) => rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(1).slice(1), text });
  await writes('first');
  const tail = launch(['events', 'tail', '--types', 'inbound', '--since', '1m', '--json'], options(ACME_KEY));
  await tail.printed(/first/);
  rig.config.listen = new URL(rig.sender.url).host;
  await rig.restart();
  await writes('second');
  await tail.printed(/second/);
  const { stdout } = await tail.signal('SIGINT');
  expect(
    stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).type),
  ).toEqual(['inbound', 'inbound']);
});
