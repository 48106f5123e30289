import { describe, expect, test, vi } from 'vitest';
import { person, range, template, text } from '../support/rig.js';
import { busiestSecond, startWorld } from '../support/world.js';

const AT_80 = { numbers: { shop: { rate: 80 } } };
const since = (requests, fromMs) => requests.filter(({ atMs }) => atMs >= fromMs);
const statesOf = (messages) => [...new Set(messages.map(({ state }) => state))];

/** A provider that takes `limit.rate` in any second, and throttles the rest. */
function limitTo(world, rate, refusal = {}) {
  const limit = { rate };
  world.answer = ({ atMs }) =>
    (world.accepted.at(-limit.rate)?.atMs ?? -Infinity) > atMs - 1000 ? { error: 130429, ...refusal } : undefined;
  return limit;
}

describe('throttling', () => {
  test.each([
    ['HTTP 400', { status: 400 }, 16],
    ['HTTP 429', { status: 429 }, 16],
    ['Retry-After', { status: 429, headers: { 'retry-after': '1' } }, 13],
  ])('with %s, a number settles near the real limit, uses no attempts, and recovers', async (_, refusal, atLeast) => {
    const world = await startWorld({ ...AT_80, lanes: { bulk: { retry: { attempts: 1 } } } }, { latencyMs: 100 });
    const limit = limitTo(world, 20, refusal);
    for (const batch of range(4)) await world.sendMany(1000, {}, 1000 * batch);
    await world.advance('40s');
    const [tried, taken] = [since(world.requests, 10_000).length, since(world.accepted, 10_000).length];
    expect(taken / 30).toBeGreaterThanOrEqual(atLeast);
    expect(1 - taken / tried).toBeLessThan(0.05);
    expect(await world.all({ state: 'failed' })).toEqual([]);

    limit.rate = 1000;
    await world.advance('32s');
    expect(since(world.accepted, 70_000).length / 2).toBeGreaterThan(73);
  });

  test('nothing is sent until Retry-After has passed', async () => {
    const world = await startWorld(AT_80);
    world.answer = () => (world.requests.length === 0 ? { error: 130429, headers: { 'retry-after': '7' } } : undefined);
    await world.send();
    await world.advance('100ms');
    await world.sendMany(5);
    await world.advance('8s');
    expect(world.accepted).toHaveLength(6);
    expect(world.accepted[0].atMs - world.requests[0].atMs).toBeGreaterThanOrEqual(7000);
  });

  test('replies keep their reserve through a cut', async () => {
    const world = await startWorld(AT_80);
    await world.sender.recordInbound({ number: 'shop', from: person(1) });
    await world.sendMany(1000);
    await world.advance('2s');
    world.answer = ({ body }) => (body.type === 'template' ? { error: 130429 } : undefined);
    for (const _ of range(6)) {
      await world.advance('400ms');
      const sentAtMs = performance.now();
      await world.send();
      await world.advance(0);
      expect(world.accepted.at(-1)).toMatchObject({ to: person(1), atMs: sentAtMs });
    }
  });

  test('lanes and tenants keep their shares while the provider throttles and retries fall due', async () => {
    const lanes = { critical: { retry: { first: '100ms' } }, bulk: { retry: { first: '300ms' } } };
    const world = await startWorld({ ...AT_80, lanes, tenants: { acme: { weight: 2 } } });
    limitTo(world, 50);
    const throttle = world.answer;
    world.answer = (request) =>
      throttle(request) ?? (world.requests.length % 7 === 0 ? { error: 131000, status: 500 } : undefined);
    await world.sendMany(1000, { content: template('of_acme') }, 0);
    await world.sendMany(1000, { tenant: 'bank', content: template('of_bank') }, 1000);
    for (const from of [2000, 3000])
      await world.sendMany(1000, { tenant: 'bank', content: template('login_code') }, from);
    await world.advance('30s');

    const count = (name) => world.requests.filter(({ body }) => body.template.name === name).length;
    expect(world.requests.length - world.accepted.length).toBeGreaterThan(200);
    expect(count('login_code') / (count('of_acme') + count('of_bank'))).toBeCloseTo(4, 0);
    expect(count('of_acme') / count('of_bank')).toBeCloseTo(2, 1);
  });

  test('131056 makes only that person wait, in no slot, and their parts follow in order', async () => {
    const world = await startWorld({ ...AT_80, slots: 2 }, { latencyMs: 5 });
    const parts = () => world.requests.filter(({ to }) => to === person(1)).map(({ body }) => body.text.body);
    world.answer = ({ body }) => (body.text?.body === '3' && parts().length < 4 ? { error: 131056 } : undefined);
    for (const part of range(5, 1)) await world.send({ content: text(String(part)) });
    await world.sendMany(100);
    await world.advance('1500ms');
    expect(world.accepted).toHaveLength(102);
    expect(world.service.engine.dispatcher.scheduler.numbers.get('shop').tokens.limit(performance.now())).toBe(80);
    expect((await world.all({ to: person(1), state: 'queued' })).map(({ waiting }) => waiting.reason)).toEqual([
      'conversation',
      'conversation',
      'pair_rate',
    ]);
    await world.advance('5s');
    expect(parts()).toEqual(['1', '2', '3', '3', '3', '4', '5']);
  });

  test('80007 stops the account for the minutes that the usage header names', async () => {
    const world = await startWorld();
    const headers = {
      'x-business-use-case-usage': JSON.stringify({ 1: [{ call_count: 100, estimated_time_to_regain_access: 2 }] }),
    };
    world.answer = () => (world.requests.length === 0 ? { error: 80007, headers } : undefined);
    const held = await world.send();
    await world.advance('1s');
    const other = await world.send({ tenant: 'bank', from: 'desk' });
    await world.advance('115s');
    expect([(await world.get(held)).state, (await world.get(other)).state]).toEqual(['queued', 'accepted']);
    await world.advance('6s');
    expect((await world.get(held)).state).toBe('accepted');
  });
});

describe('holds', () => {
  test('an expired token holds its account, across a restart, until it is replaced', async () => {
    const world = await startWorld({ lanes: { bulk: { retry: { attempts: 1 } } } });
    world.answer = ({ token }) =>
      token === 'token-main' && world.accepted.length >= 100 ? { error: 190, status: 401 } : undefined;
    await world.sendMany(1000);
    await world.advance('5s');
    expect(world.logs).toContainEqual(
      expect.objectContaining({ message: 'Sending is held on account main: token_expired.' }),
    );

    await world.stop();
    await world.start();
    const before = world.requests.length;
    await world.sendMany(10, { tenant: 'bank', from: 'desk' });
    await world.advance('55s');
    const probes = world.requests.slice(before).filter(({ number }) => number === 'shop');
    expect(probes.length).toBeLessThan(15);
    expect(busiestSecond(probes)).toBe(1);
    expect(world.accepted).toHaveLength(110);

    await world.reload({ accounts: { main: { token: 'token-new' } } });
    await world.advance('2s');
    expect(statesOf(await world.all())).toEqual(['accepted']);
    expect(world.accepted).toHaveLength(1010);
  });

  test.each([
    ['refuses connections', 'refuse'],
    ['answers 131016', { error: 131016, status: 500 }],
  ])('five minutes in which the provider %s fail nothing and repeat nothing', async (_, failure) => {
    const world = await startWorld({ ...AT_80, lanes: { bulk: { retry: { attempts: 2 } } } });
    world.answer = () => (world.accepted.length >= 50 && performance.now() < 300_000 ? failure : undefined);
    const messages = await world.sendMany(300);
    await world.advance('5m');
    expect(world.accepted).toHaveLength(50);
    expect(world.requests.length).toBeLessThan(110);
    await world.advance('25s');
    expect(statesOf(await world.all())).toEqual(['accepted']);
    expect(world.accepted.map(({ to }) => to).sort()).toEqual(messages.map(({ to }) => to));
  });

  test('while requests vanish, no message is risked as a probe', async () => {
    const world = await startWorld(AT_80);
    Object.assign(world, { answer: () => 'html502', reachable: false });
    await world.sendMany(100);
    await world.advance('2m');
    const lost = world.requests.length;
    expect(lost).toBeLessThan(10);
    Object.assign(world, { answer: () => undefined, reachable: true });
    await world.advance('20s');
    expect(await world.all({ state: 'unknown' })).toHaveLength(lost);
    expect(world.accepted).toHaveLength(100 - lost);
  });

  test('one message that always fails is no outage, and ends with its attempts spent', async () => {
    const world = await startWorld({ lanes: { bulk: { retry: { attempts: 7, first: '1s', max: '8s' } } } });
    world.answer = () => ({ error: 131000, status: 500 });
    const message = await world.send();
    await world.advance('1m');
    expect(await world.get(message)).toMatchObject({ state: 'failed', reason: 'attempts_spent' });
    const gaps = world.requests.slice(1).map(({ atMs }, index) => atMs - world.requests[index].atMs - 50);
    expect(gaps).toHaveLength(6);
    for (const [index, ceiling] of [1000, 2000, 4000, 8000, 8000, 8000].entries()) {
      expect(gaps[index]).toBeGreaterThanOrEqual(ceiling / 2);
      expect(gaps[index]).toBeLessThanOrEqual(ceiling + 2);
    }
  });

  test('131048 holds outreach, while replies go on', async () => {
    const world = await startWorld();
    world.answer = ({ body }) => (body.type === 'template' ? { error: 131048 } : undefined);
    await world.sender.recordInbound({ number: 'shop', from: person(1) });
    await world.sendMany(1);
    await world.advance('1s');
    await world.sendMany(5, {}, 2000);
    await world.send();
    await world.advance('1s');
    expect(world.requests.map(({ body }) => body.type)).toEqual(['template', 'text']);
  });

  test('a payment problem that comes by webhook holds the account until a probe goes unchallenged', async () => {
    const world = await startWorld(AT_80);
    let isUnpaid = true;
    world.answer = (request) => void (isUnpaid && setTimeout(() => world.postStatus(request, 'failed', 131042), 300));
    await world.sendMany(200);
    await world.advance('1m');
    expect(world.requests.length).toBeLessThan(45);
    isUnpaid = false;
    await world.advance('30s');
    expect(statesOf(await world.all())).toEqual(['accepted']);
  });

  test('a paused template holds its own messages only, until the provider reinstates it', async () => {
    const world = await startWorld({ numbers: { shop: { wabaId: '100000000000001' } } });
    const update = (event) =>
      world.webhook(
        { event, message_template_name: 'offer', message_template_language: 'en-GB' },
        { field: 'message_template_status_update' },
      );
    await update('PAUSED');
    const [held] = await world.sendMany(3);
    await world.sendMany(2, { content: template('receipt') }, 2000);
    await world.advance('5s');
    expect(world.requests).toHaveLength(2);
    expect((await world.get(held)).waiting.reason).toBe('held');
    await update('APPROVED');
    await world.advance('1s');
    expect(world.accepted).toHaveLength(5);
  });

  test('a template that the provider refuses as paused is probed, and goes once it is taken', async () => {
    const world = await startWorld(AT_80);
    world.answer = () => (performance.now() < 90_000 ? { error: 132015 } : undefined);
    await world.sendMany(50);
    await world.advance('100s');
    expect(world.requests.length).toBeLessThan(10);
    await world.advance('30s');
    expect(world.accepted).toHaveLength(50);
  });
});

test('a conversation keeps its order when the person turns out to have another name', async () => {
  const world = await startWorld();
  const to = 'BR.1234567890123456';
  world.answer = () => (world.requests.length === 0 ? { error: 131000, status: 500 } : undefined);
  await world.send({ to, lane: 'bulk', content: text('one') });
  await world.advance('1s');
  await world.sender.recordInbound({ number: 'shop', from: person(1), userId: to });
  await world.send({ to: person(1), lane: 'bulk', content: text('two') });
  await world.advance('20s');
  expect(world.accepted.map(({ body }) => body.text.body)).toEqual(['one', 'two']);
});

describe('limits', () => {
  test('a recipient gets the burst, and then one message for each interval', async () => {
    const world = await startWorld({ numbers: { shop: { pair: { burst: 3, every: '6s' } } } }, { latencyMs: 1 });
    for (const tenant of ['acme', 'bank', 'acme', 'bank', 'acme']) await world.send({ tenant });
    await world.advance('13s');
    expect(world.requests.map(({ atMs }) => Math.floor(atMs / 1000))).toEqual([0, 0, 0, 6, 12]);
  });

  test('the daily limit counts distinct people outside their window, over a rolling day and a restart', async () => {
    const world = await startWorld({ accounts: { main: { dailyRecipients: 5, dailyReserve: 0 } } });
    await world.sendMany(3);
    await world.advance('1s');
    await world.stop();
    vi.setSystemTime(Date.now() + 12 * 3_600_000);
    await world.start();
    await world.sender.recordInbound({ number: 'shop', from: person(1) });
    const later = await world.sendMany(6, {}, 2000);
    await world.send({ content: template(), to: person(1) });
    await world.send({ content: template(), to: person(1000) });
    await world.advance('2s');
    expect(world.accepted).toHaveLength(7);
    expect((await world.get(later[5])).waiting.reason).toBe('daily_limit');

    // Two of the first three leave the day. The third was messaged again.
    await world.stop();
    vi.setSystemTime(Date.now() + 12.5 * 3_600_000);
    await world.start();
    await world.advance('2s');
    expect(world.accepted).toHaveLength(9);
    await world.reload({ accounts: { main: { dailyRecipients: 100 } } });
    await world.advance('1s');
    expect(world.accepted).toHaveLength(11);
  });

  test('customers’ messages count against the number’s rate', async () => {
    const world = await startWorld(AT_80);
    await world.sendMany(1000);
    await world.advance('2s');
    for (const index of range(200)) {
      await world.sender.recordInbound({ number: 'shop', from: person(index) });
      await world.advance('25ms');
    }
    expect(since(world.requests, 4000).length / 3).toBeCloseTo(35, -0.7);
  });
});

describe('time', () => {
  test('a code whose deadline passes while fairlane is stopped is never sent, and the backlog resumes with no burst', async () => {
    const world = await startWorld(AT_80);
    await world.sendMany(500);
    await world.advance('1s');
    const code = await world.send({
      tenant: 'bank',
      content: template('login_code'),
      sendAt: new Date(Date.now() + 500).toISOString(),
      ttl: '5s',
    });
    await world.stop();
    await world.advance('10s');
    const startedAtMs = performance.now();
    await world.start();
    await world.advance('3s');
    expect(await world.get(code)).toMatchObject({ state: 'skipped', reason: 'expired', attempts: [] });
    expect(since(world.requests, startedAtMs).filter(({ atMs }) => atMs < startedAtMs + 100).length).toBeLessThan(11);
    expect(busiestSecond(world.requests)).toBeLessThanOrEqual(76);
  });

  test('a scheduled message goes at its time, and holds up nothing before it', async () => {
    const world = await startWorld();
    const later = await world.send({ content: text('later'), sendAt: '2030-01-07T13:02:00+01:00' });
    await world.send({ content: text('now') });
    expect(later).toMatchObject({
      waiting: { reason: 'scheduled', until: '2030-01-07T12:02:00.000Z' },
      expiresAt: '2030-01-10T12:02:00.000Z',
    });
    await world.advance('3m');
    expect(world.requests.map(({ body, atMs }) => [body.text.body, Math.round(atMs / 1000)])).toEqual([
      ['now', 0],
      ['later', 120],
    ]);
  });

  test('a message that waits behind a backlog is swept when its deadline passes', async () => {
    const world = await startWorld({ numbers: { shop: { rate: 1 } } });
    await world.sendMany(100);
    const message = await world.send({ ttl: '3s' });
    await world.advance('5s');
    expect(await world.get(message)).toMatchObject({ state: 'skipped', reason: 'expired' });
  });

  test.each([-3_600_000, -3000, 60_000])(
    'a step of the system’s clock by %d ms changes nothing in the pace',
    async (stepMs) => {
      const world = await startWorld(AT_80);
      await world.sendMany(1000);
      await world.advance('2s');
      vi.setSystemTime(Date.now() + stepMs);
      await world.advance('5s');
      expect(since(world.requests, 2000).length / 5).toBeGreaterThan(74);
      expect(busiestSecond(world.requests)).toBeLessThanOrEqual(76);
    },
  );

  test.each(['stop', 'crash'])('the rate holds across a %s and an immediate start', async (end) => {
    const world = await startWorld(AT_80);
    await world.sendMany(500, { tenant: 'bank', content: template('login_code') });
    await world.advance('1500ms');
    await world[end]();
    await world.start();
    await world.advance('7s');
    expect(busiestSecond(world.requests)).toBeLessThanOrEqual(80);
    expect(new Set(world.requests.map(({ to }) => to)).size).toBe(world.requests.length);
    expect(statesOf(await world.all()).sort()).toEqual(end === 'crash' ? ['accepted', 'unknown'] : ['accepted']);
  });
});
