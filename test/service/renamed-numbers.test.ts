import { expect, test } from 'vitest';
import { BANK_KEY, person, SHOP_ID, startRig, template } from '../support/rig.js';
import { tablesHolding } from '../support/tables.js';

const NEW_ID = '200000000000009';
const TILL = { account: 'main', phoneNumberId: NEW_ID, tenants: ['acme'] };

/** Person 1 has opted out of `shop`, and person 2 of `desk`. */
async function start() {
  const templates = [{ name: 'offer', language: 'en_GB', category: 'MARKETING' }];
  const rig = await startRig({ secretsKey: 'secrets-key-for-tests' }, { templates });
  await rig.sender.addOptOuts({ from: 'shop', contacts: [person(1)] });
  await rig.sender.addOptOuts({ from: 'desk', contacts: [person(2)] });
  return Object.assign(rig, rig.config.numbers, {
    rename: (numbers) => rig.sender.reload({ ...rig.config, numbers }),
    optedOut: async (from) => (await rig.sender.listOptOuts({ from })).data.map(({ contact }) => contact).sort(),
  });
}

test('a renamed number sends no marketing to those who opted out, before or since', async () => {
  const rig = await start();
  rig.config.numbers = { store: rig.shop };
  await rig.restart();
  await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(3), text: 'STOP' });
  await rig.learnt();
  for (const to of [person(1), person(3)])
    await rig.until(await rig.send({ from: 'store', to, content: template() }), { reason: 'opted_out' });

  await rig.sender.removeOptOuts({ from: 'store', contacts: [person(1)] });
  await rig.rename({ shop: rig.shop });
  expect(await rig.optedOut('shop')).toEqual([person(3)]);
});

test('numbers that swap names each keep their own', async () => {
  const rig = await start();
  await rig.rename({ shop: rig.desk, desk: rig.shop });
  expect([await rig.optedOut('desk'), await rig.optedOut('shop')]).toEqual([[person(1)], [person(2)]]);
});

test('a number that takes the name which another has given up shares nothing with it', async () => {
  const rig = await start();
  await rig.rename({ shop: TILL, store: rig.shop });
  await rig.sender.addOptOuts({ from: 'shop', contacts: [person(3)] });
  expect([await rig.optedOut('store'), await rig.optedOut('shop')]).toEqual([[person(1)], [person(3)]]);
});

test('they outlast a new name and then a new id, and the old id does not take them back', async () => {
  const rig = await start();
  await rig.rename({ store: rig.shop });
  await rig.rename({ store: TILL });
  await rig.rename({ store: TILL, shop: rig.shop });
  expect([await rig.optedOut('store'), await rig.optedOut('shop')]).toEqual([[person(1)], []]);
});

test('a tenant’s erasure reaches those of its renamed number', async () => {
  const rig = await start();
  await rig.rename({ help: rig.desk });
  await rig.http('POST', '/v1/contacts/erase', { contact: person(2) }, BANK_KEY);
  expect(await tablesHolding(rig.config.store, [person(2).slice(1)])).toEqual([]);
  expect(await rig.optedOut('help')).toContain(null);
});

test.each([
  ['acme', person(3)],
  ['bank', null],
])('a number of acme’s that is added again under another name, for %s, lists %s', async (owner, contact) => {
  const rig = await start();
  await rig.sender.numbers.put('till', TILL);
  await rig.sender.addOptOuts({ from: 'till', contacts: [person(3)] });
  await rig.sender.numbers.delete('till');
  await rig.sender.numbers.put('counter', { ...TILL, tenants: [owner] });
  expect(await rig.optedOut('counter')).toEqual([contact]);
});
