import { describe, expect, test } from 'vitest';
import { launch, look, OFFER } from '../support/campaigns.js';
import { person, range, template, text } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const NAMED = { message_template_name: 'offer', message_template_language: 'en_GB' };
const STATUS = 'message_template_status_update';
const hoursAgo = (hours) => Math.floor(Date.now() / 1000) - hours * 3600;

async function start(provider = {}, changes = {}) {
  const templates = [{ ...OFFER, category: 'MARKETING', quality: 'GREEN' }];
  const world = await startWorld(changes, { provider: { templates, ...provider } });
  await world.advance('1s');
  return world;
}

async function postOld(world, field, value) {
  await world.until(world.webhook(value, { field, time: hoursAgo(4) }));
  await world.advance('1s');
}

function writes(world, body, timestamp = hoursAgo(0)) {
  const message = { id: `wamid.${body}.${timestamp}`, from: person(1).slice(1), timestamp, ...text(body) };
  return world.until(world.webhook({ messages: [message] }));
}

function prefers(world, value, timestamp) {
  const preference = { wa_id: person(1).slice(1), category: 'marketing_messages', value, timestamp };
  return world.until(world.webhook({ user_preferences: [preference] }, { field: 'user_preferences' }));
}

function staffAnswer(world, timestamp) {
  const echo = { id: `wamid.echo.${timestamp}`, to: person(1).slice(1), timestamp, ...text('Done') };
  return world.until(world.webhook({ message_echoes: [echo] }, { field: 'smb_message_echoes' }));
}

const optOutsOf = async (world) => (await world.until(world.sender.listOptOuts({ from: 'shop' }))).data;

describe('a webhook about the account that is hours old', () => {
  test.each([
    ['template_category_update', { ...NAMED, new_category: 'UTILITY' }],
    [STATUS, { ...NAMED, event: 'APPROVED', message_template_category: 'UTILITY' }],
  ])('lets no marketing reach someone who opted out: %s', async (field, value) => {
    const world = await start();
    await writes(world, 'STOP');
    await postOld(world, field, value);
    const offer = await world.until(world.send({ content: template() }));
    await world.advance('1s');
    expect(await world.get(offer)).toMatchObject({ category: 'marketing', reason: 'opted_out' });
  });

  test.each([
    [STATUS, { ...NAMED, event: 'PAUSED' }],
    ['message_template_quality_update', { ...NAMED, new_quality_score: 'RED' }],
    ['account_update', { event: 'DISABLED_UPDATE', ban_info: { waba_ban_state: 'DISABLE' } }],
    ['business_capability_update', { max_daily_conversations_per_business: 'TIER_50' }],
  ])('stops no campaign: %s', async (field, value) => {
    const world = await start({ messagingLimit: 'TIER_2K' });
    const id = await launch(world, 100, { rate: 25 });
    await postOld(world, field, value);
    await world.advance('4s');
    expect(await look(world, id)).toMatchObject({ state: 'finished', counts: { accepted: 100 } });
  });

  test('has its template looked up, so what is still true is learnt', async () => {
    const world = await start();
    world.provider.templates = [{ ...OFFER, category: 'UTILITY' }];
    await postOld(world, 'template_category_update', { ...NAMED, new_category: 'UTILITY' });
    expect(await world.until(world.send({ content: template() }))).toMatchObject({ category: 'utility' });
  });

  test('is learnt within a minute or so, also among more than can be looked up one by one', async () => {
    const all = (category) => range(30).map((index) => ({ name: `t${index}`, category }));
    const world = await start({ templates: all('UTILITY') });
    world.provider.templates = all('MARKETING');
    for (const { name } of all(''))
      await postOld(world, 'template_category_update', {
        ...NAMED,
        message_template_name: name,
        new_category: 'MARKETING',
      });
    await world.advance('1m');
    expect(await world.until(world.send({ content: template('t29') }))).toMatchObject({ category: 'marketing' });
  });

  test('pauses a campaign whose template is still red, though the first look-up fails', async () => {
    const world = await start();
    const id = await launch(world, 100, { rate: 1 });
    Object.assign(world.provider, { error: 2, templates: [{ ...OFFER, category: 'MARKETING', quality: 'RED' }] });
    await postOld(world, 'message_template_quality_update', { ...NAMED, new_quality_score: 'RED' });
    world.provider.error = undefined;
    await world.advance('61s');
    expect((await look(world, id)).state).toBe('paused');
  });

  test('makes its event once, with the reason, and another where it is no longer true', async () => {
    const world = await start({}, { tenants: { acme: { events: {} } } });
    const time = hoursAgo(4);
    for (const event of ['REJECTED', 'REJECTED', 'DELETED']) {
      await world.until(world.webhook({ ...NAMED, event, reason: 'INVALID_FORMAT' }, { field: STATUS, time }));
      await world.advance('1m');
    }
    const { data } = await world.until(world.sender.listEvents({ tenant: 'acme', types: 'template' }));
    expect(data.map((event) => event.data)).toMatchObject([
      { status: 'REJECTED', reason: 'INVALID_FORMAT' },
      { status: 'APPROVED' },
    ]);
  });

  test('does not undo a pause that came since', async () => {
    const world = await start();
    const id = await launch(world, 100, { rate: 25 });
    world.provider.templates = [{ ...OFFER, status: 'PAUSED' }];
    await world.until(world.webhook({ ...NAMED, event: 'PAUSED' }, { field: STATUS }));
    await world.advance('1s');
    await postOld(world, STATUS, { ...NAMED, event: 'APPROVED' });
    expect((await look(world, id)).state).toBe('paused');
  });
});

test('a campaign that an old refusal paused resumes once the provider lists its template as approved', async () => {
  const world = await start();
  const id = await launch(world, 3);
  await world.advance('1s');
  await world.until(world.postStatus(world.accepted[0], 'failed', 132015));
  expect((await look(world, id)).state).toBe('paused');
  await world.advance('61m');
  expect(await look(world, id)).toMatchObject({ state: 'finished', counts: { accepted: 3 } });
});

test('a reinstatement that comes minutes late reopens its template, and outranks an older refusal', async () => {
  const world = await start();
  const id = await launch(world, 3);
  await world.advance('1s');
  await world.until(world.webhook({ ...NAMED, event: 'DISABLED' }, { field: STATUS }));
  await world.advance('10m');
  await world.until(world.webhook({ ...NAMED, event: 'REINSTATED' }, { field: STATUS, time: hoursAgo(0) - 120 }));
  await world.until(world.postStatus(world.accepted[0], 'failed', 132015));
  await world.advance('2s');
  expect([(await look(world, id)).state, (await world.sender.status()).holds]).toEqual(['finished', []]);
});

test('a reinstatement that comes minutes late resumes a campaign that only a refusal had paused', async () => {
  const world = await start();
  world.answer = () => ({ error: 132015 });
  const id = await launch(world, 3);
  await world.advance('10m');
  expect((await look(world, id)).state).toBe('paused');
  world.answer = () => undefined;
  await world.until(world.webhook({ ...NAMED, event: 'REINSTATED' }, { field: STATUS, time: hoursAgo(0) - 120 }));
  await world.advance('5s');
  expect((await look(world, id)).state).toBe('finished');
});

test('a new template’s approval that comes minutes late makes one event', async () => {
  const world = await start({}, { tenants: { acme: { events: {} } } });
  world.provider.templates.push({ ...OFFER, name: 'fresh', category: 'MARKETING' });
  const approval = { ...NAMED, message_template_name: 'fresh', event: 'APPROVED' };
  await world.until(world.webhook(approval, { field: STATUS, time: hoursAgo(0) - 120 }));
  await world.advance('3m');
  const { data } = await world.until(world.sender.listEvents({ tenant: 'acme', types: 'template' }));
  expect(data.map((event) => event.data)).toMatchObject([{ name: 'fresh', status: 'APPROVED' }]);
});

test('a probe’s late status does not end a hold that came after it', async () => {
  const world = await start();
  world.answer = () => ({ error: 132015 });
  await world.send({ content: template() });
  await world.advance('5s');
  world.answer = () => undefined;
  await world.advance('12m');
  await world.until(world.webhook({ ...NAMED, event: 'DISABLED' }, { field: STATUS }));
  await world.advance('1s');
  const { holds } = await world.sender.status();
  expect(holds).not.toEqual([]);
  await world.until(world.postStatus(world.accepted[0], 'delivered'));
  await world.advance('1s');
  expect((await world.sender.status()).holds).toEqual(holds);
});

test('nor does it hide the status of that hold’s own probe, when the two come together', async () => {
  const world = await start();
  world.answer = () => ({ error: 132015 });
  await world.send({ content: template() });
  await world.advance('5s');
  world.answer = () => undefined;
  await world.advance('12m');
  await world.send({ to: person(2), content: template() });
  await world.advance('1s');
  await world.until(world.postStatus(world.accepted[1], 'failed', 132069));
  await world.advance('361s');
  expect((await world.sender.status()).holds).toHaveLength(1);
  const [old, , fresh] = world.accepted;
  await world.until(world.postStatus([fresh, old], 'delivered'));
  await world.advance('1s');
  expect((await world.sender.status()).holds).toEqual([]);
});

test('a template that is refused though it is listed as approved is not reopened at each listing', async () => {
  const world = await start();
  await launch(world, 3);
  let refused = 0;
  for (const _ of range(20)) {
    await world.advance('30s');
    for (; refused < world.accepted.length; refused++)
      await world.until(world.postStatus(world.accepted[refused], 'failed', 132015));
    await world.until(world.sender.listTemplates({ from: 'shop' }));
  }
  expect(world.requests).toHaveLength(6);
});

test('a refusal for a stop of marketing does not undo the person’s later resume', async () => {
  const world = await start();
  await world.until(world.send({ content: template() }));
  await world.advance('1m');
  await prefers(world, 'resume', hoursAgo(0));
  await world.advance('1m');
  await world.until(world.postStatus(world.accepted[0], 'failed', 131050));
  expect(await optOutsOf(world)).toEqual([]);
});

test('an opt-out that was removed comes back by a new stop, and not by a repeat of the old one', async () => {
  const world = await start();
  const stoppedAt = hoursAgo(1);
  await prefers(world, 'stop', stoppedAt);
  await world.until(world.sender.removeOptOuts({ from: 'shop', contacts: [person(1)] }));
  await prefers(world, 'stop', stoppedAt);
  expect(await optOutsOf(world)).toEqual([]);
  await prefers(world, 'stop', hoursAgo(0));
  expect(await optOutsOf(world)).toHaveLength(1);
});

test('an old answer from the Business app skips nothing that was queued hours after it', async () => {
  const world = await start();
  await writes(world, 'Hello', hoursAgo(6));
  const reminder = await world.until(world.send({ sendAt: new Date(Date.now() + 1000).toISOString() }));
  await staffAnswer(world, hoursAgo(5));
  await world.advance('2s');
  expect((await world.get(reminder)).state).toBe('accepted');
});

test('nor does it undo a takeover by a newer one, whose clock is minutes behind ours', async () => {
  const world = await start();
  await writes(world, 'Hello', hoursAgo(6));
  world.answer = () => (world.requests.length === 0 ? { error: 131000 } : undefined);
  const inFlight = await world.until(world.send());
  await world.advance('10ms');
  await staffAnswer(world, hoursAgo(0) - 180);
  await staffAnswer(world, hoursAgo(5));
  await world.advance('20s');
  expect(await world.get(inFlight)).toMatchObject({ reason: 'taken_over', attempts: [{ outcome: 'deferred' }] });
});

test('each of a customer’s messages renews the budget of replies, also when the newest comes first', async () => {
  const world = await start({}, { tenants: { acme: { repliesPerInbound: 1 } } });
  const lanes = [];
  for (const hours of range(3)) {
    await writes(world, 'Hello', hoursAgo(hours));
    lanes.push((await world.until(world.send())).lane);
  }
  expect(lanes).toEqual(Array(3).fill('interactive'));
});
