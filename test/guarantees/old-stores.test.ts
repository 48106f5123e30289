import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { person, text } from '../support/rig.js';
import { scratchFolder } from '../support/store.js';
import { startWorld } from '../support/world.js';

// A sample is a store as its release left it, with what that release showed of it. It is never made again.
const sampleFile = (name) => readFileSync(new URL(`../store/samples/${name}`, import.meta.url));

function copyOfSample(format) {
  const store = join(scratchFolder(), 'fairlane.db');
  writeFileSync(store, gunzipSync(sampleFile(`format-${format}.db.gz`)));
  return store;
}

test.each([1])('a store of format %d opens whole, and its work goes on', async (format) => {
  const store = copyOfSample(format);
  const shown = JSON.parse(sampleFile(`format-${format}.json`));
  const world = await startWorld(
    { store, secretsKey: 'sample-secrets-key-0123456789abcdef' },
    { now: '2030-01-07T12:00:05Z' },
  );
  const { sender } = world;

  // The one message on the number desk is under a hold, whose probe may be under way by now.
  const onShop = ({ from }) => from === 'shop';
  expect((await world.all()).filter(onShop)).toMatchObject(shown.messages.filter(onShop));
  expect((await sender.listCampaigns()).data).toMatchObject(shown.campaigns);
  expect((await sender.listOptOuts({ from: 'shop' })).data).toMatchObject(shown.optOuts);
  expect((await sender.status()).holds).toMatchObject([{ account: 'other', cause: 'token_expired' }]);
  const { document } = (await sender.explain(shown.messages.find(({ to }) => to === person(7)).id)).content;
  expect(Buffer.from(await world.service.store.media.chunk({ id: document.id, seq: 0 })).toString()).toBe(
    'A small attachment',
  );

  const repeat = await world.send({ content: text('Grüße 📦'), idempotencyKey: 'order-7', metadata: { order: 7 } });
  expect(repeat.state).toBe('read');
  expect((await world.send({ to: 'GB.5550001112223334', content: text('again') })).lane).toBe('interactive');
  await world.send({ tenant: 'late', from: 'extra' });
  await sender.resumeCampaign(shown.campaigns[0].id);
  await world.advance('20s');

  expect(world.accepted.find(({ path }) => path.includes('200000000000003')).token).toBe('token-extra');
  expect(world.accepted.filter(({ to }) => to === person(5)).map(({ body }) => body.text.body)).toEqual([
    'first',
    'second',
  ]);
  expect(await sender.getCampaign(shown.campaigns[0].id)).toMatchObject({
    state: 'finished',
    counts: { accepted: 7, skipped: 1 },
  });
  expect((await world.all({ state: 'queued' })).map(({ to }) => to)).toEqual([person(7)]);
});
