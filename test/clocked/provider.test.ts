import { expect, test, vi } from 'vitest';
import { DESK_ID, person, range, SHOP_ID, template, WABA_ID } from '../support/rig.js';
import { busiestSecond, startWorld } from '../support/world.js';

const UNSET = { numbers: { shop: { rate: undefined }, desk: { rate: undefined } }, tenants: { acme: { events: {} } } };
const OFFER = { name: 'offer', category: 'MARKETING' };
const named = { message_template_name: 'offer', message_template_language: 'en-GB' };

async function start(provider, changes = UNSET) {
  const world = await startWorld(changes, { provider: { calls: [], ...provider } });
  await world.advance('1s');
  return world;
}
const shopOf = (world) => world.service.settings.numbers.get('shop');
const limitOf = (world) => world.service.settings.accounts.get('main').learntDailyRecipients;
const alertsOf = (world, kind) => world.logs.filter(({ alert }) => alert?.kind === kind);
const listings = (world) => world.provider.calls.filter(({ relative }) => relative.endsWith('templates'));
const templatesOf = async (world) => (await world.until(world.sender.listTemplates({ from: 'shop' }))).data;
const post = (world, field, value) => world.until(world.webhook(value, { field }));

test('an unset rate follows the throughput level, and a setting wins', async () => {
  const numbers = { shop: { rate: undefined }, desk: { rate: 30, wabaId: '7' } };
  const world = await start({ messagingLimit: 'TIER_2K' }, { numbers, accounts: { other: { dailyRecipients: 9 } } });
  await world.until(world.sendMany(1000));
  await world.advance('3s');
  expect(busiestSecond(world.requests)).toBeLessThanOrEqual(80);

  world.provider.throughput = 'HIGH';
  await post(world, 'phone_number_quality_update', { event: 'THROUGHPUT_UPGRADE' });
  await world.advance('3s');
  expect(busiestSecond(world.requests)).toBeGreaterThan(300);
  const { accounts, numbers: now } = world.service.settings;
  expect([shopOf(world).wabaId, limitOf(world)]).toEqual([WABA_ID, 2000]);
  expect(now.get('desk')).toMatchObject({ rate: 30, wabaId: '7' });
  expect(accounts.get('other').learntDailyRecipients).toBeUndefined();
});

test('what was learnt outlasts a reload, a crash and a provider that fails or hangs', async () => {
  const world = await start({ throughput: 'HIGH', messagingLimit: 'TIER_250', templates: [OFFER] });
  const known = () => [shopOf(world).rate, shopOf(world).wabaId, limitOf(world)];
  world.provider.error = 2;
  await world.until(world.reload({}));
  await world.advance('16m');
  expect(known()).toEqual([1000, WABA_ID, 250]);
  expect(world.service.engine.provider.statusOf('shop')).toMatchObject({ rate: 1000, problem: 'No.' });

  await world.crash();
  world.provider = undefined;
  await world.start();
  expect(known()).toEqual([1000, WABA_ID, 250]);
  expect(await templatesOf(world)).toMatchObject([OFFER]);
  await world.advance('5s');
  const sent = await world.until(world.send({ content: template('unheard_of') }));
  await world.advance(100);
  expect(await world.until(world.get(sent))).toMatchObject({ state: 'accepted' });
});

test('a look-up that failed is tried again, ever less often, and at once with a new token', async () => {
  const world = await start({ error: 190, throughput: 'HIGH' });
  await world.advance('10m');
  expect(world.provider.calls.filter(({ relative }) => relative === SHOP_ID)).toHaveLength(5);
  world.provider.error = undefined;
  await world.until(world.reload({ accounts: { main: { token: 'new' } } }));
  await world.advance(100);
  expect(shopOf(world).rate).toBe(1000);
});

test('the limit follows webhooks, an unknown tier is no limit, and portfolios on one token add up', async () => {
  const numbers = { ...UNSET.numbers, desk: { account: 'main' } };
  const world = await start({ messagingLimit: 'TIER_250' }, { numbers });
  expect(limitOf(world)).toBe(250);
  for (const [tier, limit] of [
    ['TIER_10K', 10_000],
    ['TIER_GALACTIC', undefined],
    [2000, 2000],
  ]) {
    await post(world, 'business_capability_update', { max_daily_conversations_per_business: tier });
    await world.advance(10);
    expect(limitOf(world)).toBe(limit);
  }
  world.provider.numbers = { [DESK_ID]: { portfolioId: '6', messagingLimit: 'TIER_2K' } };
  await world.advance('16m');
  expect(limitOf(world)).toBe(2250);
});

test('a fall in quality raises one alert, and a rise none', async () => {
  const world = await start({ templates: [{ ...OFFER, quality: 'GREEN' }] }, { numbers: { desk: undefined } });
  for (const quality of ['YELLOW', 'YELLOW', 'RED', 'GREEN']) {
    world.provider.quality = quality;
    await world.advance('15m');
  }
  for (const score of ['RED', 'RED', 'YELLOW'])
    await post(world, 'message_template_quality_update', { ...named, new_quality_score: score });
  expect(alertsOf(world, 'quality').map(({ message }) => message)).toEqual([
    expect.stringContaining('number shop has fallen to yellow'),
    expect.stringContaining('number shop has fallen to red'),
    'The template offer (en_GB) is now rated RED.',
  ]);
  await world.advance(10);
  expect(world.service.engine.provider.lowQuality()).toMatchObject([{ template: 'offer:en_GB', quality: 'yellow' }]);
});

test('a webhook’s word on a template stands until the list has caught up, and the list mends what webhooks missed', async () => {
  const world = await start({
    templates: [
      { ...OFFER, category: 'UTILITY' },
      { name: 'old', category: 'UTILITY' },
    ],
  });
  await post(world, 'template_category_update', { ...named, new_category: 'MARKETING' });
  await post(world, 'message_template_status_update', { ...named, event: 'APPROVED' });
  await world.until(world.service.engine.provider.templates('shop', { name: 'offer', fresh: true }));
  expect(await templatesOf(world)).toMatchObject([OFFER, { name: 'old' }]);

  world.provider.templates = [
    { name: 'new', category: 'SURPRISE' },
    { ...OFFER, status: 'PAUSED' },
  ];
  await world.advance('61m');
  expect(await templatesOf(world)).toMatchObject([
    { name: 'new', category: null },
    { ...OFFER, status: 'PAUSED' },
  ]);
  const { data } = await world.until(world.sender.listEvents({ tenant: 'acme', types: 'template' }));
  expect(data.map((event) => event.data)).toMatchObject([
    { number: 'shop', ...OFFER, status: 'APPROVED' },
    { name: 'new', status: 'APPROVED' },
    { status: 'PAUSED' },
  ]);
});

test('a new template is looked up when a message names it, and made-up names stay within the call limit', async () => {
  const world = await start({ templates: [] });
  world.provider.templates = [{ name: 'code', category: 'AUTHENTICATION' }];
  await world.until(world.send({ content: template('code') }));
  await world.advance(100);
  expect(await world.until(world.send({ to: person(2), content: template('code') }))).toMatchObject({
    lane: 'critical',
  });

  for (const index of range(240)) {
    await world.until(world.send({ to: person(index), content: template(`made_up_${index}`) }));
    await world.advance('15s');
  }
  expect(listings(world).length).toBeGreaterThan(100);
  expect(listings(world).length).toBeLessThan(200);
});

test('a code moves up also where another node has stored its category first', async () => {
  const world = await start({ templates: [OFFER] }, { numbers: { shop: { rate: 20 } } });
  await world.until(world.sendMany(200, {}, 1000));
  world.provider.error = 2;
  const code = await world.until(world.send({ content: template('code') }));
  await world.advance(100);
  await world.sql(`INSERT INTO templates
    SELECT waba, 'code', language, 'authentication', status, quality, 0, NULL, components FROM templates RETURNING 1`);
  world.provider = { templates: [OFFER, { name: 'code', category: 'AUTHENTICATION' }] };
  await world.until(world.service.engine.provider.templates('shop', { name: 'code', fresh: true }));
  expect((await world.get(code)).lane).toBe('critical');
});

test('once the provider says that its call limit is used up, nothing is asked for a while', async () => {
  const world = await start({});
  world.provider.error = 80008;
  await world.advance('15m');
  world.provider.calls.length = 0;
  await world.until(world.send({ content: template('unknown') }));
  await world.advance('4m');
  expect([world.provider.calls, world.accepted.length]).toEqual([[], 1]);
});

test('many numbers are read at a steady pace, and one that is needed goes first', async () => {
  const entry = (index) => [`n${index}`, { account: 'main', phoneNumberId: `3000${index}`, tenants: ['acme'] }];
  const world = await start({}, { numbers: Object.fromEntries(range(300).map(entry)) });
  await world.until(world.send({ from: 'n299', content: template() }));
  await world.advance('2s');
  const asked = () => world.provider.calls.filter(({ relative }) => !relative.endsWith('templates'));
  expect(asked().map(({ relative }) => relative)).toContain('3000299');
  expect(asked().length).toBeLessThan(100);
  await world.advance('20s');
  expect([asked().length, busiestSecond(asked())]).toEqual([302, 20]);
  expect(listings(world).filter(({ name }) => !name)).toHaveLength(1);
});

test('the copy of a number that was removed is forgotten after a week', async () => {
  const world = await start({ templates: [OFFER], numbers: { [DESK_ID]: { wabaId: '8' } } });
  await world.stop();
  world.config.numbers.desk = undefined;
  vi.setSystemTime(Date.now() + 8 * 86_400_000);
  await world.start();
  await world.advance('61m');
  const kept = ['phone_number_id FROM known_numbers', 'waba FROM templates', 'id FROM wabas'];
  expect(await Promise.all(kept.map((each) => world.sql(`SELECT ${each}`)))).toEqual([
    [[SHOP_ID]],
    [[WABA_ID]],
    [[WABA_ID]],
  ]);
});

test('a code that was sent before its template was known leaves the backlog once it is', async () => {
  const world = await start({ templates: [OFFER] }, { numbers: { shop: { rate: 20 } } });
  await world.until(world.sendMany(200, {}, 1000));
  world.provider.templates = [OFFER, { name: 'code', category: 'AUTHENTICATION' }];
  const content = template('code');
  const [code, lowered] = await world.until(
    Promise.all([world.send({ content }), world.send({ to: person(2), content, lane: 'bulk' })]),
  );
  expect(code.lane).toBe('bulk');
  await world.advance('1s');
  const sent = await world.get(code);
  expect(sent).toMatchObject({ lane: 'critical', laneReason: 'critical_template', state: 'accepted' });
  expect(Date.parse(sent.expiresAt) - Date.now()).toBeLessThan(600_000);
  expect(await world.get(lowered)).toMatchObject({ lane: 'bulk', state: 'queued' });
});

test('an order update that was queued before its template was known leaves the queue of marketing', async () => {
  const world = await start({ templates: [OFFER] }, { numbers: { shop: { rate: 20 } } });
  await world.until(world.sendMany(200, {}, 1000));
  world.provider.templates = [OFFER, { name: 'order', category: 'UTILITY' }];
  const update = await world.until(world.send({ content: template('order') }));
  await world.advance('1s');
  expect(await world.get(update)).toMatchObject({ lane: 'bulk', laneReason: 'template', state: 'accepted' });
});
