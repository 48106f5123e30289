import { expect, test } from 'vitest';
import { ACME_KEY, BANK_KEY, person, SHOP_ID, startRig, template } from '../support/rig.js';
import { tablesHolding } from '../support/tables.js';

const NEW_ID = '200000000000009';
const OTHER_ID = '200000000000008';
const TILL = { account: 'main', phoneNumberId: NEW_ID, tenants: ['acme'] };

/** Person 1 has opted out of `shop`, and person 2 of `desk`. */
async function start() {
  const templates = [{ name: 'offer', language: 'en_GB', category: 'MARKETING' }];
  const rig = await startRig({ secretsKey: 'secrets-key-for-tests' }, { templates });
  await rig.sender.addOptOuts({ from: 'shop', contacts: [person(1)] });
  await rig.sender.addOptOuts({ from: 'desk', contacts: [person(2)] });
  return Object.assign(rig, rig.config.numbers, {
    rename: (numbers) => rig.sender.reload({ ...rig.config, numbers }),
    optedOut: async (from, key) =>
      (await rig.http('GET', `/v1/opt-outs?from=${from}`, undefined, key)).body.data
        .map(({ contact }) => contact)
        .sort(),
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

test('they outlast a new name and then a new id, and the old id comes back to a copy', async () => {
  const rig = await start();
  await rig.rename({ store: rig.shop });
  await rig.rename({ store: TILL });
  await rig.rename({ store: TILL, shop: rig.shop });
  await rig.sender.addOptOuts({ from: 'shop', contacts: [person(3)] });
  expect([await rig.optedOut('store'), await rig.optedOut('shop')]).toEqual([[person(1)], [person(1), person(3)]]);
});

test('they outlast a return to the first file', async () => {
  const rig = await start();
  for (const numbers of [{ store: rig.shop }, { store: TILL }, { shop: rig.shop }]) await rig.rename(numbers);
  expect(await rig.optedOut('shop')).toEqual([person(1)]);
});

test('a number that is given an id with opt-outs of its own has both', async () => {
  const rig = await start();
  await rig.sender.numbers.put('till', TILL);
  await rig.sender.numbers.put('trial', { ...TILL, phoneNumberId: OTHER_ID });
  await rig.sender.addOptOuts({ from: 'till', contacts: [person(3), person(5)] });
  await rig.sender.addOptOuts({ from: 'trial', contacts: [person(4), person(5)] });
  await rig.sender.numbers.delete('trial');
  await rig.http('PATCH', '/v1/numbers/till', { phoneNumberId: OTHER_ID });
  expect(await rig.optedOut('till', ACME_KEY)).toEqual([person(3), person(4), person(5)]);
});

test('a stored number that the file sets aside keeps its own', async () => {
  const rig = await start();
  await rig.sender.numbers.put('till', TILL);
  await rig.sender.addOptOuts({ from: 'till', contacts: [person(3)] });
  rig.config.numbers = { till: rig.desk, shop: { ...rig.shop, phoneNumberId: OTHER_ID } };
  await rig.restart();
  await rig.rename({ desk: rig.desk });
  expect([await rig.optedOut('till'), await rig.optedOut('desk')]).toEqual([[person(3)], [person(2)]]);
});

test('the name that a stored number gave up starts empty for another business', async () => {
  const rig = await start();
  await rig.sender.numbers.put('till', TILL);
  await rig.sender.addOptOuts({ from: 'till', contacts: [person(3)] });
  await rig.sender.numbers.delete('till');
  await rig.sender.numbers.put('counter', TILL);
  await rig.sender.numbers.put('till', { ...TILL, phoneNumberId: OTHER_ID, tenants: ['bank'] });
  expect([await rig.optedOut('counter'), await rig.optedOut('till')]).toEqual([[person(3)], []]);
});

test.each([
  ['the same name and id', 'desk', {}],
  ['a new name', 'cafe', {}],
  ['a new id', 'desk', { phoneNumberId: NEW_ID }],
])('a new owner with %s is not shown whose they are, and the first sees them again', async (_, name, change) => {
  const rig = await start();
  await rig.rename({ [name]: { ...rig.desk, ...change, tenants: ['acme'] } });
  await rig.sender.addOptOuts({ from: name, contacts: [person(3)] });
  expect(await rig.optedOut(name, ACME_KEY)).toEqual([person(3), null]);
  expect(await rig.optedOut(name)).toEqual([person(2), person(3)]);
  await rig.rename({ desk: rig.desk });
  expect(await rig.optedOut('desk', BANK_KEY)).toEqual([person(2), null]);
});

test('a new tenant of a deleted one’s name is not shown whose they are', async () => {
  const rig = await start();
  const key = 'cafe-key-for-tests-0123456789';
  const open = async () => {
    await rig.sender.tenants.put('cafe', { key });
    await rig.sender.numbers.put('till', { ...TILL, tenants: ['cafe'] });
  };
  await open();
  await rig.sender.addOptOuts({ from: 'till', contacts: [person(3)] });
  await rig.sender.numbers.delete('till');
  await rig.sender.tenants.delete('cafe');
  await open();
  expect(await rig.optedOut('till', key)).toEqual([null]);
});

test('a refusal that was in flight does not reach the business that has taken the name', async () => {
  const rig = await start();
  await rig.learnt();
  const inFlight = new Promise((resolve) =>
    rig.mock.intercept(() => {
      resolve();
      return { error: 131050, delayMs: 1000 };
    }),
  );
  const message = await rig.send({ to: person(3), content: template() });
  await inFlight;
  await rig.rename({ shop: rig.desk, desk: rig.shop });
  await rig.until(message, { reason: 'opted_out' });
  expect(await rig.optedOut('shop')).toEqual([person(2)]);
});

test('a tenant’s erasure reaches those of its renamed number', async () => {
  const rig = await start();
  await rig.rename({ help: rig.desk });
  await rig.http('POST', '/v1/contacts/erase', { contact: person(2) }, BANK_KEY);
  expect(await tablesHolding(rig.config.store, [person(2).slice(1)])).toEqual([]);
  expect(await rig.optedOut('help')).toContain(null);
});

test.each([
  ['acme', person(3), ACME_KEY],
  ['bank', null, BANK_KEY],
])('a number of acme’s that is added again under another name, for %s, lists %s', async (owner, contact, key) => {
  const rig = await start();
  await rig.sender.numbers.put('till', TILL);
  await rig.sender.addOptOuts({ from: 'till', contacts: [person(3)] });
  await rig.sender.numbers.delete('till');
  await rig.sender.numbers.put('counter', { ...TILL, tenants: [owner] });
  expect(await rig.optedOut('counter', key)).toEqual([contact]);
});

test('a START to the number whose name it takes does not undo a STOP', async () => {
  const rig = await start();
  await rig.mock.customerWrites({ phoneNumberId: rig.desk.phoneNumberId, from: person(3), text: 'STOP' });
  await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(3), text: 'STOP' });
  await rig.sender.removeOptOuts({ from: 'shop', contacts: [person(3)] });
  await rig.rename({ shop: rig.desk });
  expect(await rig.optedOut('shop', BANK_KEY)).toEqual([person(2), person(3), null]);
});

test('those that are added while two lists are joined are kept', async () => {
  const rig = await start();
  await rig.sender.numbers.put('till', TILL);
  await rig.sender.numbers.put('trial', { ...TILL, phoneNumberId: OTHER_ID });
  await rig.sender.numbers.delete('trial');
  let isJoined = false;
  const joining = rig.http('PATCH', '/v1/numbers/till', { phoneNumberId: OTHER_ID }).then(() => (isJoined = true));
  const added = [];
  while (!isJoined && added.length < 50) {
    added.push(person(10 + added.length));
    await rig.sender.addOptOuts({ from: 'till', contacts: added.slice(-1) });
  }
  await joining;
  expect(await rig.optedOut('till')).toEqual(added);
});

test('another business that had the name meanwhile has removed nothing from a number that returns', async () => {
  const rig = await start();
  await rig.rename({ desk: TILL });
  await rig.http('DELETE', '/v1/opt-outs', { from: 'desk', contacts: [person(2)] }, ACME_KEY);
  expect(await rig.optedOut('desk')).toEqual([]);
  await rig.rename({ help: rig.desk });
  expect(await rig.optedOut('help', BANK_KEY)).toEqual([person(2)]);
});

test('a tenant’s erasure reaches a list that was copied', async () => {
  const rig = await start();
  await rig.rename({ shop: rig.shop, desk: TILL });
  await rig.http('POST', '/v1/contacts/erase', { contact: person(2) }, BANK_KEY);
  expect(await tablesHolding(rig.config.store, [person(2).slice(1)])).toEqual([]);
});

test('a tenant that has left the file with nothing but opt-outs can be deleted', async () => {
  const rig = await start();
  await rig.sender.reload({
    ...rig.config,
    numbers: { shop: { ...rig.shop, tenants: ['acme'] } },
    tenants: { acme: rig.config.tenants.acme },
  });
  await rig.sender.tenants.delete('bank');
  await rig.sender.tenants.put('bank', { key: BANK_KEY });
  await rig.sender.numbers.put('desk', rig.desk);
  expect(await rig.optedOut('desk', BANK_KEY)).toEqual([null]);
});
