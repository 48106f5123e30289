import { createHash, randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { ACME_KEY, BANK_KEY, person, range, startRig } from '../support/rig.js';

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
