import { describe, expect, test } from 'vitest';
import { EVENT_SECRET, person, startReceiver, template, text, WABA_ID } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const holdsOf = async (world) => (await world.sender.status()).holds.map(({ cause }) => cause);

function without(world, kind, ...names) {
  const kept = Object.entries(world.config[kind]).filter(([name]) => !names.includes(name));
  world.config = { ...world.config, [kind]: Object.fromEntries(kept) };
}

describe('through a reload', () => {
  test('an account is probed again, though the number that carried its probe has gone', async () => {
    const world = await startWorld({ numbers: { desk: { account: 'main' } } }, { latencyMs: 500 });
    world.answer = () => ({ error: 131042 });
    await world.send({ tenant: 'bank', from: 'desk' });
    await world.advance('1700ms');
    expect(world.requests).toHaveLength(2);
    without(world, 'numbers', 'desk');
    await world.reload({});
    world.answer = () => undefined;
    await world.send();
    await world.advance('20s');
    expect(world.accepted).toMatchObject([{ number: 'shop' }]);
  });

  test('a number that moves to another account leaves its hold behind', async () => {
    const world = await startWorld();
    world.answer = () => 'cut';
    world.reachable = false;
    await world.sendMany(5);
    await world.advance('1s');
    await world.send();
    await world.reload({ numbers: { shop: { account: 'other' } } });
    world.answer = () => undefined;
    await world.advance('5s');
    world.reachable = true;
    await world.advance('20s');
    expect(world.requests.at(-1)).toMatchObject({ to: person(1), token: 'token-other' });
    expect(await holdsOf(world)).toEqual([]);
  });

  test.each([
    ['number', 133010, []],
    ['account', 131042, ['other']],
  ])('a hold is no longer reported once its %s is removed', async (_, error, accounts) => {
    const world = await startWorld();
    world.answer = () => ({ error });
    await world.send({ tenant: 'bank', from: 'desk' });
    await world.advance('5s');
    expect(await holdsOf(world)).toHaveLength(1);
    without(world, 'numbers', 'desk');
    without(world, 'accounts', ...accounts);
    await world.reload({});
    await world.advance('5s');
    expect(await holdsOf(world)).toEqual([]);
  });
});

describe.each([131042, 368, 131031])('error %d', (code) => {
  const WABAS = { shop: { wabaId: WABA_ID }, desk: { account: 'main', wabaId: '2' } };
  const sibling = { account: 'main', phoneNumberId: '200000000000009', tenants: ['acme'], wabaId: WABA_ID };
  const scopesOf = async (world) => (await world.sender.status()).holds.map(({ scope }) => scope).sort();

  test.each(['reply', 'webhook'])('by %s holds one WABA, and its replies only once one has failed', async (channel) => {
    const world = await startWorld({ numbers: { ...WABAS, sibling } });
    let failing = ['template'];
    world.answer = (request) => {
      if (request.number === 'desk' || !failing.includes(request.body.type)) return undefined;
      return channel === 'reply'
        ? { error: code }
        : void setTimeout(() => world.postStatus(request, 'failed', code), 80);
    };
    const goesAtOnce = async (message) => {
      const before = world.requests.length;
      await world.send(message);
      await world.advance('20ms');
      return world.requests.length > before;
    };
    for (const to of [1, 2, 3]) await world.sender.recordInbound({ number: 'shop', from: person(to) });
    await world.send({ to: person(10), content: template() });
    await world.advance('200ms');

    expect(await goesAtOnce({ from: 'sibling', to: person(11), content: template() })).toBe(false);
    expect(await goesAtOnce({ tenant: 'bank', from: 'desk', content: template() })).toBe(true);
    expect(await goesAtOnce({ to: person(1) })).toBe(true);
    await world.advance('100ms');
    expect(await scopesOf(world)).toEqual(['waba_outreach']);

    failing = ['template', 'text'];
    expect(await goesAtOnce({ to: person(2) })).toBe(true);
    await world.advance('200ms');
    expect(await goesAtOnce({ to: person(3) })).toBe(false);
    expect(await scopesOf(world)).toEqual(['waba', 'waba_outreach']);

    failing = [];
    await world.advance('40s');
    expect(await scopesOf(world)).toEqual([]);
    expect(new Set((await world.all()).map(({ state }) => state))).toEqual(new Set(['accepted']));
  });
});

test('a hold that begins or ends while the store fails is stored afterwards', async () => {
  let isFailing = false;
  const wrapDatabase = (db) => {
    const run = db.run.bind(db);
    db.run = async (sql, ...params) => {
      if (isFailing && / holds /.test(sql)) throw Object.assign(new Error('disk is full'), { code: 'SQLITE_FULL' });
      return run(sql, ...params);
    };
    return db;
  };
  const world = await startWorld({}, { wrapDatabase });
  const failFor = async (duration) => {
    isFailing = true;
    await world.advance(duration);
    isFailing = false;
    await world.advance('5s');
  };
  world.answer = () => ({ error: 190, status: 401 });
  await world.send();
  await failFor('500ms');
  expect(await holdsOf(world)).toEqual(['token_expired']);

  world.answer = () => undefined;
  await failFor('5s');
  expect(world.accepted).toHaveLength(1);
  expect(await holdsOf(world)).toEqual([]);
});

test('one message that always puts its account on hold does not keep the other tenants waiting', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 20 } } });
  world.answer = ({ body }) => (body.template.name === 'forbidden' ? { error: 131005, status: 403 } : undefined);
  await world.send({ content: template('forbidden') });
  await world.sendMany(1000, { tenant: 'bank' });
  await world.advance('1m');
  expect(world.accepted.length).toBeGreaterThan(850);
  expect(await world.all({ tenant: 'acme' })).toMatchObject([{ state: 'queued' }]);
});

test('Retry-After also stops a message that had its token and waited for a slot', async () => {
  const world = await startWorld({ slots: 4 });
  const refusals = [{ error: 130429, headers: { 'retry-after': '7' } }];
  world.answer = ({ number }) => (number === 'desk' ? 'hang' : refusals.pop());
  await world.sendMany(3, { tenant: 'bank', from: 'desk' });
  await world.advance('100ms');
  await world.sendMany(3);
  await world.advance('8s');
  expect(world.accepted).toHaveLength(3);
  expect(world.accepted[0].atMs).toBeGreaterThanOrEqual(7100);
});

test('a paused template does not stop its namesake in another WhatsApp Business Account', async () => {
  const world = await startWorld({ numbers: { shop: { wabaId: WABA_ID }, desk: { account: 'main', wabaId: '2' } } });
  world.answer = ({ number }) => (number === 'shop' ? { error: 132015 } : undefined);
  await world.send({ content: template() });
  await world.advance('1s');
  await world.send({ tenant: 'bank', from: 'desk', content: template() });
  await world.advance('5s');
  expect(world.requests.map(({ number }) => number)).toEqual(['shop', 'desk']);
  expect(await holdsOf(world)).toEqual(['template_paused']);
});

test('tenants that share a number are not told the names of each other’s templates', async () => {
  const { url, posts } = await startReceiver();
  const world = await startWorld({
    numbers: { shop: { wabaId: WABA_ID } },
    tenants: { acme: { events: { url, secret: EVENT_SECRET } } },
  });
  const update = { message_template_name: 'loan', message_template_language: 'en', new_quality_score: 'RED' };
  await world.webhook(update, { field: 'message_template_quality_update' });
  await expect
    .poll(() => posts.flatMap(({ body }) => (body.type === 'alert' ? body.data.message : [])))
    .toEqual(['A template is now rated RED.']);
  expect(world.logs).toContainEqual(expect.objectContaining({ message: 'The template loan (en) is now rated RED.' }));
});

describe('a refusal that comes by webhook a minute late', () => {
  async function aMinuteAfterOne() {
    const world = await startWorld({ numbers: { shop: { rate: 80, wabaId: WABA_ID } } });
    await world.sender.recordInbound({ number: 'shop', from: person(2) });
    await world.send({ content: template() });
    await world.advance('1m');
    return world;
  }

  test.each([
    ['a template has been delivered since', template(), 'delivered', []],
    ['it has been read, with no word of its delivery', template(), 'read', []],
    ['that template has only been sent', template(), 'sent', ['payment_problem']],
    ['only a reply has been delivered', text('Hi'), 'delivered', ['payment_problem']],
  ])('holds the number unless it is outdated: %s', async (_, content, status, holds) => {
    const world = await aMinuteAfterOne();
    await world.send({ to: person(2), content });
    await world.advance('1s');
    await world.until(world.postStatus(world.accepted[1], status));
    await world.until(world.postStatus(world.accepted[0], 'failed', 131042));
    await world.advance('500ms');
    expect(await holdsOf(world)).toEqual(holds);
  });

  test('keeps no code waiting for a probe that went to a phone that is off', async () => {
    const world = await aMinuteAfterOne();
    await world.until(world.postStatus(world.accepted[0], 'failed', 131042));
    await world.advance('2s');
    const code = await world.send({ tenant: 'bank', to: person(3), content: template('login_code') });
    await world.advance('2s');
    expect(await world.get(code)).toMatchObject({ lane: 'critical', state: 'accepted' });
  });

  test('does not slow the number', async () => {
    const world = await aMinuteAfterOne();
    await world.until(world.postStatus(world.accepted[0], 'failed', 130429));
    await world.sendMany(400, {}, 1000);
    await world.advance('4s');
    expect(world.accepted.length).toBeGreaterThan(280);
  });

  test('slows the number if the message is throttled again', async () => {
    const world = await aMinuteAfterOne();
    await world.until(world.postStatus(world.accepted[0], 'failed', 130429));
    await world.advance('1m');
    await world.until(world.postStatus(world.accepted[1], 'failed', 130429));
    await world.sendMany(400, {}, 1000);
    await world.advance('4s');
    expect(world.accepted.length).toBeLessThan(150);
  });

  test('does not hold a template that has been reinstated since, also after a restart', async () => {
    const world = await aMinuteAfterOne();
    const update = { message_template_name: 'offer', message_template_language: 'en_GB', event: 'REINSTATED' };
    await world.until(world.webhook(update, { field: 'message_template_status_update' }));
    await world.crash();
    await world.start();
    await world.until(world.postStatus(world.accepted[0], 'failed', 132015));
    await world.advance('2s');
    expect([await holdsOf(world), world.accepted.length]).toEqual([[], 2]);
  });
});

describe('where the provider takes messages and refuses them by webhook', () => {
  async function refusing(code, afterMs) {
    const world = await startWorld({ numbers: { shop: { rate: 20, wabaId: WABA_ID } } });
    world.answer = (request) => void setTimeout(() => world.postStatus(request, 'failed', code), afterMs);
    await world.until(world.sendMany(1000));
    await world.advance(2 * afterMs + 1000);
    return world;
  }

  test.each([
    [131042, 15_000],
    [131064, 2000],
  ])('only probes go while the fault lasts, also after a restart: %d, %d ms late', async (code, afterMs) => {
    const world = await refusing(code, afterMs);
    const before = world.requests.length;
    await world.advance('3m');
    await world.crash();
    await world.start();
    await world.advance('3m');
    expect(world.requests.length - before).toBeLessThan(50);
  });

  test.each([
    [131042, 'delivered', '3s'],
    [131064, 'sent', '63s'],
    [131064, 'read', '63s'],
    [131042, undefined, '15s'],
    [131064, undefined, '123s'],
  ])('the hold ends once a probe has got through: %d, status %s', async (code, status, within) => {
    const world = await refusing(code, 200);
    await world.advance('100ms');
    world.answer = (request) => void (status && setTimeout(() => world.postStatus(request, status), 300));
    expect(await holdsOf(world)).toHaveLength(1);
    await world.advance(within);
    expect(await holdsOf(world)).toEqual([]);
  });
});

test('a held template is still probed each minute after the batch that was to probe it is cancelled', async () => {
  const world = await startWorld();
  world.answer = () => ({ error: 132015 });
  await world.until(world.sendMany(50));
  await world.advance('1s');
  await world.until(world.sendMany(50, {}, 2000));
  await world.advance('1s');
  const single = await world.until(world.send({ tenant: 'bank', content: template() }));
  await world.advance('1s');
  await world.until(world.sender.cancelMessages({ tenant: 'acme', state: 'queued' }));
  world.answer = () => undefined;
  await world.advance('1m');
  expect((await world.get(single)).state).toBe('accepted');
});

test('a batch is seldom rewritten while its template is held, and all of it goes once a probe passes', async () => {
  const world = await startWorld();
  const rowsChanged = async () => (await world.sql('SELECT total_changes()'))[0][0];
  world.answer = () => ({ error: 132015 });
  await world.until(world.sendMany(700));
  await world.advance('10s');
  const before = await rowsChanged();
  await world.advance('3m');
  expect((await rowsChanged()) - before).toBeLessThan(500);
  world.answer = () => undefined;
  await world.advance('1m');
  expect(world.accepted).toHaveLength(700);
});
