import { createHash, randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { PassThrough } from 'node:stream';
import { expect, onTestFinished, test } from 'vitest';
import { ACME_KEY, BANK_KEY, person, range, startRig, template } from '../support/rig.js';
import { sql } from '../support/tables.js';

const upload = (rig, bytes, type = 'application/pdf', key = BANK_KEY) =>
  rig.http('POST', '/v1/media', bytes, key, { 'content-type': type });
const documentWith = (id) => ({ tenant: 'bank', content: { type: 'document', document: { id, caption: id } } });

test('an attachment is uploaded once for each number, whole, and reused after a restart', async () => {
  const rig = await startRig({}, { strictMedia: true });
  const file = randomBytes(3_000_001);
  const { status, body } = await upload(rig, file);
  expect({ status, body }).toEqual({
    status: 201,
    body: { id: expect.stringMatching(/^med_/), contentType: 'application/pdf', size: file.length },
  });

  const messages = await rig.sendMany(20, documentWith(body.id));
  const finished = await Promise.all(messages.map((message) => rig.until(message, 'accepted')));
  expect(finished.filter(({ workClass }) => workClass === 'upload')).toHaveLength(1);
  expect(finished.every(({ attempts }) => attempts.length === 1)).toBe(true);
  await rig.restart();
  for (const from of ['shop', 'desk']) await rig.until(await rig.send({ ...documentWith(body.id), from }), 'accepted');

  expect(rig.mock.uploads.map(({ sha256 }) => sha256)).toEqual(
    Array(2).fill(createHash('sha256').update(file).digest('hex')),
  );
  expect(rig.mock.accepted[0].body.document).toEqual({ id: rig.mock.uploads[0].id, caption: body.id });
});

test('other conversations go on while a message waits for its upload', async () => {
  const rig = await startRig();
  const { id } = await rig.sender.uploadMedia({
    tenant: 'bank',
    contentType: 'application/pdf',
    body: Buffer.alloc(30_000_000),
  });
  const [heavy, behind] = await Promise.all(
    [documentWith(id), { tenant: 'bank' }, { tenant: 'bank', to: person(2) }].map(rig.send),
  );
  for (const message of [heavy, behind]) await rig.until(message, 'accepted');
  expect(rig.mock.accepted.map(({ to, body }) => `${to} ${body.type}`)).toEqual([
    `${person(2)} text`,
    `${person(1)} document`,
    `${person(1)} text`,
  ]);
});

test('messages with a file each get their own, and are woken by no other file’s upload', async () => {
  const rig = await startRig({}, { strictMedia: true });
  // Some fill their last chunk exactly.
  const files = range(60).map((index) => randomBytes(index < 3 ? (index + 1) * 256 * 1024 : 100));
  const stored = await Promise.all(files.map((file) => upload(rig, file)));
  const messages = await rig.sender.sendBatch(
    stored.map(({ body }, index) => ({ ...documentWith(body.id), from: 'shop', to: person(index) })),
  );
  for (const message of messages) await rig.until(message, 'accepted');
  const hashes = new Map(rig.mock.uploads.map(({ id, sha256 }) => [id, sha256]));
  expect(Object.fromEntries(rig.mock.accepted.map(({ to, body }) => [to, hashes.get(body.document.id)]))).toEqual(
    Object.fromEntries(files.map((file, index) => [person(index), createHash('sha256').update(file).digest('hex')])),
  );
  const waits = JSON.stringify(await sql(rig.config.store, 'SELECT * FROM results')).match(/\[\\"upload\\"/g);
  // On a slow machine, each may have asked again.
  expect(waits.length).toBeLessThanOrEqual(3 * files.length);
});

test('a file that WhatsApp would refuse, or that is another tenant’s, is refused at once', async () => {
  const rig = await startRig();
  expect((await upload(rig, Buffer.from('GIF89a'), 'image/gif')).body.error.message).toMatch(/image\/jpeg/);
  expect((await upload(rig, Buffer.alloc(0))).body.error.message).toMatch(/empty/);
  expect((await upload(rig, Buffer.alloc(600_000), 'image/webp')).status).toBe(413);
  const { body } = await upload(rig, Buffer.from('plain'), 'text/plain; charset=utf-8', ACME_KEY);
  await expect(rig.send(documentWith(body.id))).rejects.toThrow(/does not have/);
  await rig.until(await rig.send({ ...documentWith(body.id), tenant: 'acme' }), 'accepted');
});

test('a program may give an attachment as text, and is told when it gives no contents', async () => {
  const { sender } = await startRig();
  const give = (body) => sender.uploadMedia({ tenant: 'bank', contentType: 'text/plain', body });
  expect(await give('Zoë')).toMatchObject({ size: 4 });
  await expect(give(undefined)).rejects.toMatchObject({ code: 'invalid_request', issues: [{ path: 'body' }] });
});

test('an expired token delays an upload and fails nothing', async () => {
  const rig = await startRig({}, { tokens: ['token-new'] });
  const { body } = await upload(rig, Buffer.from('%PDF'));
  const messages = await Promise.all(
    range(3).map((index) => rig.send({ ...documentWith(body.id), to: person(index) })),
  );
  await expect
    .poll(() => rig.logs.map(({ message }) => message))
    .toContain('Sending is held on account main: token_expired.');
  await rig.reload({ accounts: { main: { token: 'token-new' } } });
  for (const message of messages) await rig.until(message, 'accepted');
});

test('a quota refuses only its tenant, counts uploads under way, and is freed by deleting', async () => {
  const rig = await startRig({ tenants: { bank: { maxMediaBytes: 1_000_000 } } });
  const body = new PassThrough();
  const slow = rig.sender.uploadMedia({ tenant: 'bank', contentType: 'application/pdf', body });
  body.write(Buffer.alloc(600_000));
  await expect.poll(() => sql(rig.config.store, 'SELECT seq FROM media_chunks')).toHaveLength(2);
  const refused = await upload(rig, Buffer.alloc(600_000));
  expect(refused).toMatchObject({ status: 413, body: { error: { message: expect.stringMatching(/maxMediaBytes/) } } });
  expect((await upload(rig, Buffer.alloc(2_000_000), 'image/jpg', ACME_KEY)).body.contentType).toBe('image/jpeg');
  body.end();
  const { id } = await slow;
  expect((await upload(rig, Buffer.alloc(400_000), 'audio/opus')).body.contentType).toBe('audio/ogg');
  expect((await upload(rig, Buffer.alloc(1))).status).toBe(413);

  const remove = async (key) => (await rig.http('DELETE', `/v1/media/${id}`, undefined, key)).status;
  expect([await remove(ACME_KEY), await remove(BANK_KEY), await remove(BANK_KEY)]).toEqual([404, 200, 404]);
  expect((await upload(rig, Buffer.alloc(600_000))).status).toBe(201);
});

test('one tenant’s uploads leave room for another’s', async () => {
  const hanging = [];
  const provider = createServer((request) => request.url.endsWith('/media') && hanging.push(request.url));
  await new Promise((resolve) => provider.listen(0, '127.0.0.1', resolve));
  const rig = await startRig({ accounts: { other: { baseUrl: `http://127.0.0.1:${provider.address().port}/v25.0` } } });
  onTestFinished(() => provider.close().closeAllConnections());
  for (const index of range(34)) {
    const { body } = await upload(rig, Buffer.from('%PDF'));
    await rig.send({ ...documentWith(body.id), from: 'desk', to: person(index) });
  }
  const { body } = await upload(rig, Buffer.alloc(1000), 'application/pdf', ACME_KEY);
  await rig.until(await rig.send({ ...documentWith(body.id), tenant: 'acme' }), 'accepted');
  expect(hanging).toHaveLength(4);
});

test('a campaign row whose attachment cannot be found fails alone', async () => {
  const rig = await startRig();
  const { body: file } = await upload(rig, Buffer.from('picture'), 'image/png');
  const components = [{ type: 'header', parameters: [{ type: 'image', image: { id: '{{img}}' } }] }];
  const content = { type: 'template', template: { ...template().template, components } };
  const { id } = await rig.sender.createCampaign({ tenant: 'bank', name: 'Offer', from: 'shop', content });
  const rows = ['med_unknown', 'med_nul', file.id].map((img, index) => `${person(index)},${img}`);
  await rig.sender.addRecipients(id, ['phone,img', ...rows].join('\n'));
  // 0.1.0 could store a NUL here, which PostgreSQL refuses in a query.
  await sql(rig.config.store, String.raw`UPDATE messages SET content = REPLACE(content, 'med_nul', 'med_\u0000')`);
  await rig.sender.startCampaign(id);
  await expect
    .poll(() => rig.sender.getCampaign(id))
    .toMatchObject({ state: 'finished', counts: { accepted: 1, failed: 2 } });
});
