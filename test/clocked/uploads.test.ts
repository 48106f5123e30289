import { expect, test } from 'vitest';
import { launch } from '../support/campaigns.js';
import { person, range, template } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const storeFile = async (world, body) =>
  (await world.until(world.sender.uploadMedia({ tenant: 'bank', contentType: 'text/plain', body }))).id;

function withFile(name, id) {
  const components = [{ type: 'header', parameters: [{ type: 'document', document: { id } }] }];
  return { type: 'template', template: { ...template(name).template, components } };
}

async function startWithFile(upload) {
  const world = await startWorld({}, { provider: { upload } });
  const id = await storeFile(world, 'Hi');
  return {
    world,
    bulk: { tenant: 'bank', content: withFile('offer', id) },
    code: { tenant: 'bank', to: person(9000), content: withFile('login_code', id) },
  };
}

test('a login code goes as its upload ends, though hundreds of bulk messages wait for the same file', async () => {
  const answers = [];
  const { world, bulk, code } = await startWithFile(() => new Promise((resolve) => answers.push(resolve)));
  await world.sendMany(520, bulk);
  await world.advance('16s');
  const urgent = await world.send(code);
  await world.advance('100ms');
  answers[0](200);
  await world.advance('500ms');
  expect(await world.get(urgent)).toMatchObject({ lane: 'critical', state: 'accepted' });
});

test('a file is uploaded again when the number’s name passes to another phone', async () => {
  const phones = [];
  const { world, bulk } = await startWithFile(async ({ phoneNumberId }) => phones.push(phoneNumberId) && 200);
  for (const phoneNumberId of ['200000000000008', '200000000000009']) {
    await world.until(world.reload({ numbers: { shop: { phoneNumberId } } }));
    await world.until(world.send(bulk));
    await world.advance('2s');
  }
  expect(phones).toEqual(['200000000000008', '200000000000009']);
});

test('an upload that ended with its node is asked for again at once', async () => {
  let upload = () => new Promise(() => {});
  const { world, code } = await startWithFile(() => upload());
  const message = await world.send(code);
  await world.advance('100ms');
  await world.crash();
  upload = async () => 200;
  await world.start();
  await world.advance('1500ms');
  expect((await world.get(message)).state).toBe('accepted');
});

test.each(['bulk', 'code'])('after an outage of uploads, a new %s message repeats its own within 5 s', async (kind) => {
  let status = 500;
  const { world, ...messages } = await startWithFile(async () => status);
  const old = await world.send({ ...messages.bulk, to: person(2) });
  await world.advance('10m');
  await world.until(world.sender.cancelMessage(old.id));
  const fresh = await world.send(messages[kind]);
  await world.advance('7s');
  status = 200;
  await world.advance('5s');
  expect(await world.get(fresh)).toMatchObject({ state: 'accepted' });
});

test('a login code’s attachment does not wait for the uploads of bulk messages, nor go twice', async () => {
  let uploads = 0;
  const slowly = () => new Promise((resolve) => setTimeout(resolve, 1000, 200)).finally(() => uploads++);
  const world = await startWorld({}, { provider: { upload: slowly } });
  const ids = [];
  for (const index of range(41)) ids.push(await storeFile(world, 'x'.repeat(index + 1)));
  for (const index of range(40))
    await world.send({ tenant: 'bank', to: person(index), content: withFile('offer', ids[index]) });
  await world.advance('1500ms');
  // One is the largest of the files that wait, and the other is larger still.
  const codes = [];
  for (const index of [39, 40])
    codes.push(
      await world.send({ tenant: 'bank', to: person(9000 + index), content: withFile('login_code', ids[index]) }),
    );
  await world.advance('1200ms');
  for (const code of codes) expect(await world.get(code)).toMatchObject({ lane: 'critical', state: 'accepted' });
  await world.advance('30s');
  expect([world.accepted.length, uploads]).toEqual([42, 41]);
});

/** Each of 40 files is in that many neighbouring rows. An upload takes a second. */
async function launchWithFiles(rowsPerFile) {
  const upload = () => new Promise((resolve) => setTimeout(resolve, 1000, 200));
  const components = [
    { type: 'HEADER', format: 'DOCUMENT' },
    { type: 'BODY', text: 'Hi' },
  ];
  const templates = [
    { name: 'offer', category: 'MARKETING', components },
    { name: 'order', category: 'UTILITY', components },
  ];
  const world = await startWorld({}, { provider: { upload, templates } });
  await world.advance('1s');
  const ids = [];
  for (const index of range(40)) ids.push(await storeFile(world, `${index}`));
  const rows = range(40 * rowsPerFile).map((row) => `${person(row)},${ids[Math.floor(row / rowsPerFile)]}\n`);
  await launch(world, `phone,file\n${rows.join('')}`, { tenant: 'bank', content: withFile('offer', '{{file}}') });
  return world;
}

test('an order update’s attachment takes turns with a campaign’s, though it is the largest', async () => {
  const world = await launchWithFiles(1);
  await world.advance('1500ms');
  const content = withFile('order', await storeFile(world, 'A long receipt'));
  const update = await world.send({ tenant: 'bank', to: person(9000), content });
  await world.advance('2s');
  expect(await world.get(update)).toMatchObject({ category: 'utility', state: 'accepted' });
});

test('rows that share a file do not keep the next file from being uploaded meanwhile', async () => {
  const world = await launchWithFiles(2);
  await world.advance('11s');
  expect(world.accepted).toHaveLength(80);
});

test('the files of cancelled messages are not uploaded, unless a later message needs one', async () => {
  let uploads = 0;
  const slowly = () => new Promise((resolve) => setTimeout(resolve, 1000, 200)).finally(() => uploads++);
  const world = await startWorld({}, { provider: { upload: slowly } });
  const contents = [];
  for (const index of range(40)) contents.push(withFile('offer', await storeFile(world, `File ${index}`)));
  const sent = [];
  for (const [index, content] of contents.entries())
    sent.push(await world.send({ tenant: 'bank', to: person(index), content }));
  await world.advance('500ms');
  await world.until(Promise.all(sent.map(({ id }) => world.sender.cancelMessage(id))));
  await world.advance('20s');
  expect(uploads).toBe(4);

  const later = await world.send({ tenant: 'bank', content: contents.at(-1) });
  await world.advance('1500ms');
  expect(await world.get(later)).toMatchObject({ state: 'accepted' });
});

test('files that wait are uploaded with the token that the number has by then', async () => {
  const endpoints = [];
  const upload = (endpoint) => new Promise((resolve) => endpoints.push(endpoint) && setTimeout(resolve, 1000, 200));
  const world = await startWorld({ numbers: { shop: { token: 'token-old' } } }, { provider: { upload } });
  for (const index of range(8)) {
    const content = withFile('offer', await storeFile(world, `File ${index}`));
    await world.send({ tenant: 'bank', to: person(index), content });
  }
  await world.advance('500ms');
  await world.until(world.reload({ numbers: { shop: { token: 'token-new' } } }));
  await world.advance('3s');
  expect(endpoints.map(({ token }) => token)).toEqual([...Array(4).fill('token-old'), ...Array(4).fill('token-new')]);
});
