import { describe, expect, test } from 'vitest';
import { draft, launch, listOf, look, people, recipientsOf } from '../support/campaigns.js';
import { person, range, template } from '../support/rig.js';
import { busiestSecond, startWorld } from '../support/world.js';

const at = (rate) => ({ numbers: { shop: { rate } } });
const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
const code = (world, to, more = {}) => world.send({ tenant: 'bank', to, content: template('login_code'), ...more });
const secondsOff = ({ finishesAt }, { finishedAt }) => Math.abs(Date.parse(finishesAt) - Date.parse(finishedAt)) / 1000;

test('a pause stops the next row, and a resume goes on from there', async () => {
  const world = await startWorld(at(10));
  const id = await launch(world, 100);
  await world.advance('3s');
  await Promise.all([world.sender.pauseCampaign(id), world.sender.pauseCampaign(id)]);
  const sent = world.requests.length;
  await world.advance('1m');
  expect(world.requests).toHaveLength(sent);
  expect(await look(world, id)).toMatchObject({ state: 'paused', pause: null, forecast: { limitedBy: 'paused' } });
  await world.sender.resumeCampaign(id);
  await world.advance('10s');
  expect(world.requests.map(({ to }) => to)).toEqual(people(100));
});

test('a late webhook does not restart a campaign that was cancelled after its last row', async () => {
  const world = await startWorld();
  const id = await launch(world, 3);
  await world.advance('1s');
  await world.sender.cancelCampaign(id);
  await world.postStatus(world.accepted[0], 'failed', 130429);
  await world.advance('5s');
  expect(world.requests).toHaveLength(3);
  expect(await look(world, id)).toMatchObject({ state: 'cancelled', reasons: { cancelled: 1 } });
});

test('an outage after send 50 loses and repeats nothing, though the operator resumes twice', async () => {
  const world = await startWorld(at(80));
  world.answer = () => (world.accepted.length >= 50 ? 'refuse' : undefined);
  const id = await launch(world, 200);
  await world.advance('2m');
  expect((await look(world, id)).forecast).toMatchObject({ finishesAt: null, limitedBy: 'held' });
  world.answer = () => undefined;
  await Promise.all([world.sender.resumeCampaign(id), world.sender.resumeCampaign(id)]);
  await world.advance('30s');
  expect(await look(world, id)).toMatchObject({ state: 'finished', counts: { accepted: 200 } });
  expect(recipientsOf(world.requests)).toEqual(people(200));
});

test('a token that expires at send 101 fails no row', async () => {
  const world = await startWorld(at(80));
  world.answer = ({ token }) => (world.accepted.length >= 100 && token !== 'new' ? { error: 190 } : undefined);
  const id = await launch(world, 1000);
  await world.advance('1m');
  expect(await look(world, id)).toMatchObject({
    counts: { accepted: 100, failed: 0 },
    forecast: { limitedBy: 'held' },
  });
  await world.reload({ accounts: { main: { token: 'new' } } });
  await world.advance('15s');
  expect(recipientsOf(world.accepted)).toEqual(people(1000));
});

test('replies and a small tenant pass a large campaign, which keeps moving', async () => {
  const world = await startWorld(at(80));
  await launch(world, 50_000);
  await world.advance('2s');
  await world.sender.recordInbound({ number: 'shop', from: person(90_000) });
  const [reply, small] = [
    await world.send({ to: person(90_000) }),
    await world.sendMany(10, { tenant: 'bank' }, 90_001),
  ];
  await world.advance('1s');
  const { createdAt, attempts } = await world.get(reply);
  expect(attempts[0].startedAt).toBe(createdAt);
  expect((await world.get(small[9])).state).toBe('accepted');
  expect(world.accepted.length).toBeGreaterThan(210);
});

test('someone who opts out in mid-run is skipped, and still gets a login code', async () => {
  const world = await startWorld(at(10));
  const id = await launch(world, 100);
  await world.advance('8s');
  await world.sender.addOptOuts({ from: 'shop', contacts: [person(89)] });
  await code(world, person(89));
  await world.advance('5s');
  expect(await look(world, id)).toMatchObject({ counts: { accepted: 99 }, reasons: { opted_out: 1 } });
  expect(world.requests.filter(({ to }) => to === person(89))).toMatchObject([{ body: template('login_code') }]);
});

test('after a stop of ten seconds, a code has expired and the campaign goes on with no burst', async () => {
  const world = await startWorld(at(20));
  const id = await launch(world, 200);
  await world.advance('2s');
  const late = await code(world, person(999), { sendAt: inSeconds(1), ttl: '5s' });
  await world.stop();
  await world.advance('10s');
  await world.start();
  await world.advance('10s');
  expect(await world.get(late)).toMatchObject({ state: 'skipped', reason: 'expired' });
  expect((await look(world, id)).counts.accepted).toBe(200);
  expect(busiestSecond(world.requests)).toBeLessThanOrEqual(20);
});

describe('pausing by itself', () => {
  test('when every send gets 132000, it says why and keeps the other rows', async () => {
    const world = await startWorld(at(80));
    world.answer = () => ({ error: 132000 });
    const id = await launch(world, 10_000);
    await world.advance('1m');
    const paused = { state: 'paused', pause: { cause: 'template_parameters', code: 132000 } };
    expect(await look(world, id)).toMatchObject({ ...paused, counts: { failed: 5, queued: 9995 } });
    expect(world.requests.length).toBeLessThan(15);
  });

  async function withPausedTemplate() {
    const world = await startWorld({ numbers: { shop: { rate: 80, wabaId: '100000000000001' } } });
    const id = await draft(world, 100);
    await world.reload({ numbers: { shop: { wabaId: undefined } } });
    await world.sender.startCampaign(id);
    await world.reload({ numbers: { shop: { wabaId: '100000000000001' } } });
    world.answer = () => ({ error: 132015 });
    await world.advance('5s');
    expect(await look(world, id)).toMatchObject({ pause: { cause: 'template_paused' }, counts: { failed: 0 } });
    world.answer = () => undefined;
    const event = { event: 'REINSTATED', message_template_name: 'offer', message_template_language: 'en-GB' };
    return { world, id, reinstate: () => world.webhook(event, { field: 'message_template_status_update' }) };
  }

  test.each(['a resume', 'the provider’s word'])('a paused template is tried again at once on %s', async (cause) => {
    const { world, id, reinstate } = await withPausedTemplate();
    await (cause === 'a resume' ? world.sender.resumeCampaign(id) : reinstate());
    await world.advance('3s');
    expect(await look(world, id)).toMatchObject({ state: 'finished', pause: null });
    expect(recipientsOf(world.accepted)).toEqual(people(100));
  });

  test('a person’s pause outlasts the template’s', async () => {
    const { world, id, reinstate } = await withPausedTemplate();
    await world.sender.pauseCampaign(id);
    await reinstate();
    await world.advance('3s');
    expect((await look(world, id)).state).toBe('paused');
  });
});

describe('time', () => {
  test('a send window follows each person’s zone, for retries too, while codes go', async () => {
    const lanes = { bulk: { retry: { first: '10m', max: '10m' } } };
    const world = await startWorld({ ...at(1), lanes }, { now: '2030-01-07T20:55:00Z' });
    const zoneOf = (index) => (index % 2 ? 'America/New_York' : 'Europe/London');
    const list = `phone,name,zone\n${range(1000)
      .map((index) => `${person(index)},A,${zoneOf(index)}\n`)
      .join('')}`;
    const sendWindow = { from: '09:00', to: '21:00', timeZoneColumn: 'zone' };
    const failsOnce = new Set([person(200)]);
    world.answer = ({ to }) => (failsOnce.delete(to) ? { error: 131000 } : undefined);
    const id = await launch(world, list, { sendWindow });
    const { forecast } = await look(world, id);
    expect(forecast).toMatchObject({ limitedBy: 'send_window', willExpire: 0 });

    await world.advance('30m');
    const london = () => world.requests.filter(({ to }) => Number(to.slice(-1)) % 2 === 0);
    expect(london().at(-1).atMs).toBeLessThan(300_000);
    expect(world.requests.length - london().length).toBe(500);
    const urgent = await code(world, person(0));
    await world.advance('1s');
    expect((await world.get(urgent)).state).toBe('accepted');

    await world.stop();
    await world.advance('694m');
    await world.start();
    const overnight = world.requests.length;
    await world.advance('58s');
    expect(world.requests).toHaveLength(overnight);
    await world.advance('10m');
    const campaign = await look(world, id);
    expect(campaign).toMatchObject({ state: 'finished', counts: { accepted: 1000 } });
    expect(secondsOff(forecast, campaign)).toBeLessThan(10);
  });

  test('it starts on schedule, expires as forecast, and can be extended and retried', async () => {
    const world = await startWorld(at(20));
    const id = await launch(world, 500, { sendAt: inSeconds(60), expiresAt: inSeconds(70) });
    const { state, forecast } = await look(world, id);
    await world.advance('59s');
    expect([state, world.requests.length]).toEqual(['scheduled', 0]);
    await world.advance('15s');
    const ended = await look(world, id);
    expect(ended.state).toBe('finished');
    expect(Math.abs(ended.reasons.expired - forecast.willExpire)).toBeLessThanOrEqual(3);

    await expect(world.sender.retryCampaign(id)).rejects.toThrow('Set a later expiresAt');
    await world.sender.updateCampaign(id, { expiresAt: inSeconds(60) });
    expect((await world.sender.retryCampaign(id)).requeued).toBe(ended.reasons.expired);
    await world.advance('30s');
    expect(recipientsOf(world.requests)).toEqual(people(500));
  });

  test('under a daily limit, the forecast says what will expire, and codes to new people still go', async () => {
    const world = await startWorld({ ...at(80), accounts: { main: { dailyRecipients: 100 } } });
    const id = await draft(world, undefined, { expiresAt: inSeconds(2 * 86_400) });
    const expected = { willExpire: 20, limitedBy: 'daily_limit' };
    expect((await world.sender.addRecipients(id, listOf(200), { dryRun: true })).forecast).toMatchObject(expected);
    await world.sender.addRecipients(id, listOf(200));
    expect((await world.sender.startCampaign(id)).forecast).toMatchObject(expected);
    await world.advance('10s');
    const urgent = await code(world, person(999));
    await world.advance('1s');
    expect((await world.get(urgent)).state).toBe('accepted');
    expect(await look(world, id)).toMatchObject({ counts: { accepted: 90 }, forecast: expected });

    for (const night of ['25h', '23h']) {
      await world.stop();
      await world.advance(night);
      await world.start();
      await world.advance('10s');
    }
    expect(await look(world, id)).toMatchObject({
      state: 'finished',
      counts: { accepted: 180 },
      reasons: { expired: 20 },
    });
  });

  test.each([
    ['number_rate', at(40), 'shop'],
    ['account_rate', { accounts: { main: { rate: 40 } }, numbers: { desk: { account: 'main' } } }, 'desk'],
  ])('the forecast allows for another campaign under the %s', async (limitedBy, changes, from) => {
    const world = await startWorld(changes);
    const ids = [await draft(world, 900), await draft(world, listOf(300, 1000), { tenant: 'bank', from })];
    for (const id of ids) await world.sender.startCampaign(id);
    const { data } = await world.sender.listCampaigns();
    await world.advance('40s');
    for (const { id, forecast } of data) {
      expect(forecast.limitedBy).toBe(limitedBy);
      expect(secondsOff(forecast, await look(world, id))).toBeLessThan(1);
    }
  });

  test('the forecast follows the provider’s throttle', async () => {
    const world = await startWorld(at(80));
    world.answer = ({ atMs }) => (world.accepted.at(-20)?.atMs > atMs - 1000 ? { error: 130429 } : undefined);
    const id = await launch(world, 2000);
    await world.advance('10s');
    const { forecast } = await look(world, id);
    expect(forecast.limitedBy).toBe('provider_throttle');
    expect(Date.parse(forecast.finishesAt) - Date.now()).toBeGreaterThan(70_000);
  });
});
