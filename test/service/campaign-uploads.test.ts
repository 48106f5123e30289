import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { draft, launch, listOf, look, people, reaches, recipientsOf, reportOf } from '../support/campaigns.js';
import { ADMIN_KEY, person, SHOP_ID, startRig, text } from '../support/rig.js';
import { scratchFolder } from '../support/store.js';

const bodiesOf = ({ mock }) => mock.requests.map(({ body }) => body.template.components[0].parameters[0].text).sort();

function useOwnTemporaryFolder() {
  const folder = scratchFolder();
  vi.stubEnv('TMPDIR', folder);
  onTestFinished(() => vi.unstubAllEnvs());
  return folder;
}

test('one person appears once, across spellings, uploads made at once, and aliases', async () => {
  const rig = await startRig();
  await rig.sender.recordInbound({ number: 'shop', from: person(1), userId: 'GB.1234567890123456' });
  const id = await draft(rig);
  const [first, second] = await Promise.all(
    [listOf(2500), listOf(2500, 2000)].map((list) => rig.sender.addRecipients(id, list)),
  );
  expect([first.added, second.added, second.duplicates]).toEqual([2500, 2000, 500]);
  const mixed = 'phone,name\n+65 9123 4567,A\n6591234567,B\n91234567,C\nGB.1234567890123456,D\n';
  expect(await rig.sender.addRecipients(id, mixed)).toMatchObject({ added: 1, duplicates: 2, problems: [{ row: 4 }] });
  const spellings = 'phone,name\n+5511987654321,A\n+551187654321,B\n+5215512345670,C\n';
  expect(await rig.sender.addRecipients(id, spellings)).toMatchObject({ added: 2, duplicates: 1 });
  expect(await rig.sender.addRecipients(id, 'phone,name\n+525512345670,D\n')).toMatchObject({
    added: 0,
    duplicates: 1,
  });
  expect((await look(rig, id)).total).toBe(4503);
});

test('countries come from a column, named or not, then the option, then the tenant', async () => {
  const rig = await startRig({ tenants: { acme: { defaultCountry: 'IN' } } });
  const id = await draft(rig);
  const list = 'phone,name,land\n9845012345,A,BR\n9845012345,B,IN\n';
  const countries = async (options, file = list) =>
    (await rig.sender.addRecipients(id, file, { dryRun: true, ...options })).byCountry;
  expect(await countries({ countryColumn: 'land' })).toEqual({ BR: 1, IN: 1 });
  expect(await countries({ country: 'BR' })).toEqual({ BR: 1, IN: 1 });
  expect(await countries({ country: 'BR' }, list.replace('land', 'note'))).toEqual({ BR: 1 });
  expect(await countries({}, list.replace('land', 'note'))).toEqual({ IN: 1 });
  expect(await rig.all()).toEqual([]);
});

test('white space in a parameter is folded, and an encoding can be stated', async () => {
  const rig = await startRig();
  const id = await draft(rig);
  const list = Buffer.from(`phone,name\n${person(1)},"Zoë\nA"\n${person(2)},B\tC\n${person(3)},D     E\n`, 'latin1');
  await expect(rig.sender.addRecipients(id, list)).rejects.toMatchObject({ code: 'invalid_file' });
  const { notes } = await rig.sender.addRecipients(id, list, { encoding: 'windows-1252' });
  expect(notes).toContain('White space was folded to single spaces in 3 cells.');
  await rig.sender.startCampaign(id);
  await reaches(rig, id, { counts: { accepted: 3 } });
  expect(bodiesOf(rig)).toEqual(['B C', 'D E', 'Zoë A']);
});

test('a row that fills the content past a limit is rejected', async () => {
  const rig = await startRig();
  const id = await draft(rig, undefined, { content: text('Hi {{name}}') });
  const report = await rig.sender.addRecipients(id, `${listOf(1)}${person(9)},${'x'.repeat(5000)}\n`);
  expect(report).toMatchObject({ added: 1, problems: [{ row: 3, message: expect.stringContaining('4096') }] });
});

test('a user id is sent as it is, and its status is applied', async () => {
  const rig = await startRig({}, { statuses: ['delivered'] });
  await reaches(rig, await launch(rig, 'phone,name\nBR.1234567890123456,A\n'), { counts: { delivered: 1 } });
  expect(rig.mock.requests).toMatchObject([{ phoneNumberId: SHOP_ID, body: { recipient: 'BR.1234567890123456' } }]);
});

test.each([
  ['a fault at its end', `${listOf(5000, 10)}${person(9)},"never closed\n`, 'invalid_file'],
  ['maxQueued', listOf(9000, 10), 'queue_full'],
  ['no bytes', '', 'invalid_request'],
  ['no file', { rows: [] }, 'invalid_request'],
])('an upload that meets %s adds nobody, and leaves no file', async (_, list, code) => {
  const rig = await startRig({ tenants: { acme: { maxQueued: 6000 } } });
  const temporary = useOwnTemporaryFolder();
  const id = await draft(rig, 10);
  await expect(rig.sender.addRecipients(id, list)).rejects.toMatchObject({ code });
  expect(await look(rig, id)).toMatchObject({ total: 10, importing: false });
  expect(await rig.all()).toHaveLength(10);
  expect(readdirSync(temporary)).toEqual([]);

  expect((await rig.sender.addRecipients(id, listOf(5, 10))).added).toBe(5);
  await rig.sender.startCampaign(id);
  await reaches(rig, id, 'finished');
  expect(recipientsOf(rig.mock.requests)).toEqual(people(15));
});

test('the folder of a crashed upload goes after a day, by the disk’s clock', async () => {
  const rig = await startRig();
  const temporary = useOwnTemporaryFolder();
  for (const name of ['fairlane-upload-old', 'fairlane-upload-live']) mkdirSync(join(temporary, name));
  utimesSync(join(temporary, 'fairlane-upload-old'), 0, 0);
  vi.setSystemTime(Date.now() + 7 * 86_400_000);
  onTestFinished(() => vi.useRealTimers());
  await draft(rig, 1);
  expect(readdirSync(temporary)).toEqual(['fairlane-upload-live']);
});

function beginUpload(rig, id, headers = {}) {
  const url = `${rig.sender.url}/v1/campaigns/${id}/recipients`;
  const upload = request(url, { method: 'POST', headers: { authorization: `Bearer ${ADMIN_KEY}`, ...headers } });
  upload.on('error', () => {}).write(listOf(100, 10));
  return upload;
}

test('a start is refused during an upload, which adds nobody if its connection breaks', async () => {
  const rig = await startRig();
  const id = await draft(rig, 10);
  const upload = beginUpload(rig, id);
  await reaches(rig, id, { importing: true, total: 10 });
  await expect(rig.sender.startCampaign(id)).rejects.toThrow('An upload is being read');
  upload.destroy();
  await reaches(rig, id, { importing: false, total: 10 });
  expect(rig.logs.filter(({ level }) => level === 'error')).toEqual([]);
});

test('a body that is stated to be too large is refused unread', async () => {
  const rig = await startRig();
  const upload = beginUpload(rig, await draft(rig), { 'content-length': 2 * 1024 ** 3 });
  expect((await new Promise((resolve) => upload.on('response', resolve))).statusCode).toBe(413);
  upload.destroy();
});

test('a stop cuts short an upload that has stalled, and one that is being written', async () => {
  const rig = await startRig();
  const ids = [await draft(rig, 10), await draft(rig, 10)];
  const uploads = [new PassThrough(), listOf(99_000, 10)].map((body, index) =>
    rig.sender.addRecipients(ids[index], body).catch((error) => error.code),
  );
  await expect.poll(async () => (await rig.sender.listMessages({ limit: 21 })).data).toHaveLength(21);
  expect(await reportOf(rig, ids[1])).toHaveLength(10);
  await rig.restart();
  expect(await Promise.all(uploads)).toEqual(['unavailable', 'unavailable']);
  for (const id of ids) await reaches(rig, id, { importing: false, total: 10 });
  expect(await rig.all()).toHaveLength(20);
});

test.each(['deleteCampaign', 'cancelCampaign'])('%s ends an upload that is being written', async (verb) => {
  const rig = await startRig();
  const id = await draft(rig);
  const upload = rig.sender.addRecipients(id, listOf(99_000)).catch((error) => error.code);
  await expect.poll(async () => (await rig.sender.listMessages({ limit: 1 })).data).toHaveLength(1);
  await rig.sender[verb](id);
  expect(await upload).toBe(verb === 'deleteCampaign' ? 'not_found' : 'conflict');
  await expect.poll(() => rig.all()).toEqual([]);
});

test('a deleted draft is gone at once, and gives its room back', async () => {
  const rig = await startRig({ tenants: { acme: { maxQueued: 1000 } } });
  const id = await draft(rig, 1000);
  expect((await rig.http('DELETE', `/v1/campaigns/${id}`)).status).toBe(200);
  await expect(rig.sender.getCampaign(id)).rejects.toMatchObject({ code: 'not_found' });
  expect((await rig.sender.listCampaigns()).data).toEqual([]);
  await expect.poll(() => rig.all()).toEqual([]);
  expect((await look(rig, await draft(rig, 1000))).total).toBe(1000);
});

test('a tenant’s long files leave a reader for another tenant', async () => {
  const rig = await startRig();
  const ids = [await draft(rig), await draft(rig), await draft(rig, undefined, { tenant: 'bank' })];
  const ended = [];
  const upload = (id, rows) => rig.sender.addRecipients(id, listOf(rows)).then(() => ended.push(id));
  const long = ids.slice(0, 2).map((id) => upload(id, 90_000).catch(() => {}));
  await expect.poll(async () => (await rig.sender.listMessages({ limit: 1 })).data).toHaveLength(1);
  await upload(ids[2], 1);
  expect(ended).toEqual([ids[2]]);
  await Promise.all([rig.sender.stop(), ...long]);
});
