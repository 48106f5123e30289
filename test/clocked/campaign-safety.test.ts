import { describe, expect, test } from 'vitest';
import { OPERATIONS } from '../../src/service/operations.js';
import { draft, launch, listOf, look, OFFER, offer, people, recipientsOf, reportOf } from '../support/campaigns.js';
import { person, range } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
const indexOf = ({ to }) => Number(to.slice(-5));
const repeatOf = (id) => ({
  code: 'conflict',
  message: expect.stringContaining(id),
  issues: [{ path: 'allowRepeat' }],
});
const asTenant = (world, name, id) => OPERATIONS[name].run(world.service, { tenant: 'acme' }, id);

async function skip(world, duration) {
  await world.stop();
  await world.advance(duration);
  await world.start();
}

let written = 0;
function writes(world, index, message) {
  const from = person(index).slice(1);
  const timestamp = String(Math.floor(Date.now() / 1000));
  return world.webhook({ messages: [{ id: `wamid.in${written++}`, from, timestamp, ...message }] });
}
const says = (body, quoted) => ({ type: 'text', text: { body }, context: quoted && { id: quoted.wamid } });
const taps = (text, quoted) => ({ type: 'button', button: { text, payload: text }, context: { id: quoted.wamid } });

describe('once', () => {
  test('a start that repeats over half of a recent campaign is refused, and a daily reminder goes', async () => {
    const world = await startWorld();
    const first = await launch(world, 10);
    await expect(launch(world, 10)).rejects.toMatchObject(repeatOf(first));
    await world.advance('1s');
    const mostly = await draft(world, listOf(10, 4));
    await expect(world.sender.startCampaign(mostly)).rejects.toMatchObject(repeatOf(first));
    expect((await world.sender.reviewCampaign(mostly)).repeats).toEqual({ id: first, name: 'Spring' });

    await launch(world, listOf(10, 5));
    await launch(world, listOf(10).replaceAll('Name', 'Dear'));
    await launch(world, 10, { tenant: 'bank' });
    const tomorrow = await launch(world, 10, { sendAt: inHours(24) });
    await expect(launch(world, 10, { sendAt: inHours(30) })).rejects.toMatchObject(repeatOf(tomorrow));
    await world.sender.cancelCampaign(tomorrow);
    await launch(world, 10, { sendAt: inHours(30) });
    expect((await world.sender.startCampaign(mostly, { allowRepeat: true })).state).toBe('running');

    await world.advance('10s');
    await skip(world, '11h');
    await expect(launch(world, 4)).rejects.toMatchObject(repeatOf(first));
    await skip(world, '61m');
    await launch(world, 4);
  });

  test('a campaign that is moved close to one that it repeats is refused too', async () => {
    const world = await startWorld();
    const first = await launch(world, 10);
    const second = await launch(world, 10, { sendAt: inHours(24) });
    const third = await launch(world, 10, { sendAt: inHours(48) });
    const move = (id, sendAt, more = {}) => world.sender.updateCampaign(id, { sendAt, ...more });
    await world.advance('2s');
    for (const sendAt of [null, inHours(2)]) await expect(move(second, sendAt)).rejects.toMatchObject(repeatOf(first));
    await expect(move(second, inHours(40))).rejects.toMatchObject(repeatOf(third));
    await move(second, inHours(20));
    await move(await draft(world, 10), null);
    await world.advance('2s');
    expect(world.accepted).toHaveLength(10);
    await move(second, null, { allowRepeat: true });
    await move(second, null, { name: 'Not moved' });
    await world.advance('2s');
    expect(world.accepted).toHaveLength(20);
  });

  test('of two like drafts that start at once, one goes, and rows that failed may go again', async () => {
    const world = await startWorld();
    world.answer = () => ({ error: 131026 });
    const ids = [await draft(world, 20), await draft(world, 20)];
    const starts = await Promise.allSettled(ids.map((id) => world.sender.startCampaign(id)));
    expect(starts.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
    await world.advance('2s');
    expect((await world.sender.startCampaign(ids[1])).state).toBe('running');
  });

  test('a long list is judged by a sample of all of it', async () => {
    const world = await startWorld();
    const later = { sendAt: inHours(1) };
    const first = await launch(world, listOf(1200, 800), later);
    await expect(launch(world, 2000, later)).rejects.toMatchObject(repeatOf(first));
    await launch(world, listOf(2000, 1200), later);
  });
});

describe('pauses that protect the number', () => {
  test.each([
    [
      'nearly all are refused',
      (index) => index >= 300 && index % 25 > 0,
      { state: 'paused', pausedBy: 'fairlane', pause: { cause: 'failure_rate' } },
    ],
    ['a third are refused', (index) => index % 3 === 0, { state: 'finished', counts: { failed: 400 } }],
  ])('%s', async (_, fails, expected) => {
    const world = await startWorld({ numbers: { shop: { rate: 200 } } });
    world.answer = (request) => (fails(indexOf(request)) ? { error: 131026 } : undefined);
    const id = await launch(world, 1200);
    await world.advance('10s');
    expect(await look(world, id)).toMatchObject(expected);
  });

  test.each([
    [1, 'paused'],
    [3, 'running'],
  ])('a burst of webhooks that fail one row in %i leaves it %s', async (every, state) => {
    const world = await startWorld({ numbers: { shop: { rate: 100 } }, autoPause: { sample: 40 } });
    const id = await launch(world, 2000);
    await world.advance('2s');
    for (const request of world.accepted.filter((each) => indexOf(each) % every === 0))
      await world.postStatus(request, 'failed', 131026);
    await world.advance('100ms');
    expect((await look(world, id)).state).toBe(state);
  });

  test('opt-outs past their share pause it, and those that were seen do not pause it again', async () => {
    const world = await startWorld({ autoPause: { sample: 20 } });
    const id = await launch(world, 500, { rate: 10 });
    await world.advance('2500ms');
    const stateAfterStop = async (index) => {
      await writes(world, index, says('STOP'));
      await world.advance('10ms');
      return (await look(world, id)).pause?.cause ?? 'running';
    };
    const states = [];
    for (const index of [0, 0, 1, 2, 3]) states.push(await stateAfterStop(index));
    expect([states[2], states[4]]).toEqual(['running', 'opt_out_rate']);
    await world.sender.resumeCampaign(id);
    expect(await stateAfterStop(4)).toBe('running');
    expect((await look(world, id)).engagement.optedOut).toBe(5);
  });

  test('a template that turns red pauses the campaigns that use it', async () => {
    const other = { ...offer(), template: { ...offer().template, name: 'other' } };
    const templates = [OFFER, { ...OFFER, name: 'other' }].map((each) => ({
      ...each,
      category: 'MARKETING',
      quality: 'GREEN',
    }));
    const world = await startWorld({}, { provider: { templates } });
    await world.advance('1s');
    const ids = [await launch(world, 50, { rate: 1 }), await launch(world, 50, { rate: 1, content: other })];
    templates[0].quality = 'RED';
    const change = {
      message_template_name: 'offer',
      message_template_language: 'en_GB',
      previous_quality_score: 'GREEN',
      new_quality_score: 'RED',
    };
    await world.webhook(change, { field: 'message_template_quality_update' });
    await world.advance('1s');
    expect(await Promise.all(ids.map((id) => look(world, id)))).toMatchObject([
      { pause: { cause: 'red_quality' } },
      { state: 'running' },
    ]);
  });

  test('rejections that are rolled back count once towards the five that pause it', async () => {
    let failing = 0;
    const wrapDatabase = (db) =>
      Object.assign(Object.create(db), {
        isTransient: () => true,
        commit: (notices) => (failing && failing++ % 2 ? Promise.reject(new Error('lost a race')) : db.commit(notices)),
      });
    const world = await startWorld({}, { wrapDatabase });
    world.answer = (request) => (indexOf(request) < 4 ? { error: 132012 } : undefined);
    const id = await launch(world, 8, { rate: 2 });
    failing = 1;
    await world.advance('6s');
    expect(await look(world, id)).toMatchObject({ state: 'finished', counts: { failed: 4, accepted: 4 } });
  });

  test('a tenant cannot lift the admin’s pause, by resuming or by a retry', async () => {
    const world = await startWorld();
    world.answer = () => ({ error: 131047 });
    const id = await launch(world, 2);
    await world.advance('10ms');
    expect((await asTenant(world, 'pauseCampaign', id)).pausedBy).toBe('tenant');
    await world.sender.pauseCampaign(id);
    expect((await asTenant(world, 'pauseCampaign', id)).pausedBy).toBe('admin');
    await expect(asTenant(world, 'resumeCampaign', id)).rejects.toMatchObject({ code: 'forbidden' });
    await world.advance('1s');
    expect((await look(world, id)).state).toBe('finished');
    expect(await asTenant(world, 'retryCampaign', id)).toMatchObject({ requeued: 2, pausedBy: 'admin' });
    await world.advance('10s');
    expect(world.requests).toHaveLength(2);
    expect((await world.sender.resumeCampaign(id)).state).toBe('running');
  });
});

test('a campaign whose stored form is damaged stops alone', async () => {
  const world = await startWorld();
  const ids = [await launch(world, 20, { rate: 5 }), await launch(world, listOf(20, 100), { rate: 5, tenant: 'bank' })];
  await world.advance('1s');
  await world.sql(
    `UPDATE campaigns SET body = substr(body, 2), version = version + 1 WHERE tenant = 'acme' RETURNING id`,
  );
  await world.advance('10s');
  expect((await world.sender.listCampaigns()).data).toMatchObject([
    { state: 'finished' },
    { pause: { cause: 'damaged' } },
  ]);
  await expect(world.sender.resumeCampaign(ids[0])).rejects.toThrow('damaged');
  expect((await world.sender.cancelCampaign(ids[0])).counts.skipped).toBeGreaterThan(10);
});

describe('the forecast', () => {
  const secondsLeft = async (world, id) =>
    (Date.parse((await look(world, id)).forecast.finishesAt) - Date.now()) / 1000;

  test('follows a campaign’s own rate as it changes, and gives the rest to the others', async () => {
    const world = await startWorld({ numbers: { shop: { rate: 50, reserve: 0 } } });
    const [slow, fast] = [await launch(world, 100, { rate: 0.5 }), await launch(world, listOf(990, 1000))];
    expect((await look(world, slow)).forecast.limitedBy).toBe('quota');
    expect(await secondsLeft(world, slow)).toBeCloseTo(200, -1);
    expect(await secondsLeft(world, fast)).toBeCloseTo(20, -0.5);
    await world.advance('30s');
    expect((await look(world, slow)).funnel.sent).toBeCloseTo(15, -0.6);
    await world.sender.updateCampaign(slow, { rate: 10 });
    const left = await secondsLeft(world, slow);
    await world.advance((left - 2) * 1000);
    expect((await look(world, slow)).state).toBe('running');
    await world.advance('4s');
    expect((await look(world, slow)).state).toBe('finished');
  });

  test.each([
    ['2030-03-30T12:00:00Z', '2030-03-31T08:00'],
    ['2030-10-26T12:00:00Z', '2030-10-27T09:00'],
  ])('is right across the change of clocks after %s', async (now, opens) => {
    const world = await startWorld({}, { now });
    const id = await draft(world, 5, { sendWindow: { from: '09:00', to: '11:00', timeZone: 'Europe/London' } });
    const { startsAt, forecast } = await world.sender.reviewCampaign(id);
    expect([startsAt.slice(0, 16), forecast.finishesAt.slice(0, 16)]).toEqual([opens, opens]);
  });

  test.each([
    ['daily_limit', {}, { messagingLimit: 'TIER_50' }, 35],
    ['quota', { tenants: { acme: { dailyMessages: 30 } } }, {}, 50],
  ])('knows the %s', async (limitedBy, changes, provider, willExpire) => {
    const world = await startWorld(changes, { provider });
    await world.advance('1s');
    const id = await draft(world, undefined, { expiresAt: inHours(5) });
    const { review } = await world.sender.addRecipients(id, listOf(80), { dryRun: true });
    expect(review).toMatchObject({ forecast: { limitedBy, willExpire }, warnings: [{ code: 'will_expire' }] });
  });
});

describe('afterwards', () => {
  test('an answer belongs to the campaign that it quotes, or else to the last one within three days', async () => {
    const world = await startWorld();
    const older = await launch(world, 5);
    await world.advance('1m');
    const newer = await launch(world, listOf(3).replaceAll('Name', 'Dear'));
    await world.advance('1m');
    const [first, second] = world.accepted;
    await writes(world, 0, taps('Yes', first));
    await writes(world, 0, taps('Yes', first));
    await writes(world, 0, taps('More', first));
    await writes(world, 1, says('=Later', second));
    await writes(world, 2, says('Hello'));
    await writes(world, 2, says('Stop'));
    await writes(world, 3, says('Thanks'));
    await writes(world, 77, says('Who is this?'));
    await world.postStatus(first, 'read');
    await world.postStatus(second, 'delivered');
    await skip(world, '73h');
    await writes(world, 4, says('Too late'));

    expect(await look(world, older)).toMatchObject({
      engagement: { replied: 3, clicked: 1, optedOut: 0 },
      funnel: { rows: 5, sent: 5, delivered: 2, read: 1, buttons: { Yes: 1, More: 1 } },
    });
    expect((await look(world, newer)).engagement).toEqual({ replied: 1, clicked: 0, optedOut: 1 });
    const answersIn = async (id) =>
      (await reportOf(world, id, { rows: 'all' })).map((line) => [line.reply, line.clicked, line.opted_out].join());
    expect(await answersIn(older)).toEqual(['Yes,Yes | More,', "'=Later,,", ',,', 'Thanks,,', ',,']);
    expect((await answersIn(newer))[2]).toBe('Hello,,yes');
    await world.until(world.sender.eraseContact({ contact: person(3) }));
    expect((await answersIn(older))[3]).toBe(',,');
  });

  test('a follow-up of failures leaves out those whom no new message would reach', async () => {
    const world = await startWorld();
    world.answer = (request) => ({ error: [131049, 131026, 131047][indexOf(request)] });
    const source = await launch(world, 3);
    await world.advance('2s');
    const id = await draft(world);
    await world.sender.addRecipients(id, undefined, { fromCampaign: source, who: 'failed' });
    expect(recipientsOf(await world.all({ campaign: id }))).toEqual([person(2)]);
  });

  test('a row that is answered under two names in one webhook counts once', async () => {
    const world = await startWorld();
    const id = await launch(world, 1);
    await world.advance('1m');
    const common = { timestamp: String(Math.floor(Date.now() / 1000)), type: 'text', text: { body: 'Yes' } };
    const byUserId = { id: 'wamid.1', from_user_id: 'GB.1', context: { id: world.accepted[0].wamid }, ...common };
    await world.webhook({ messages: [byUserId, { id: 'wamid.2', from: person(0).slice(1), ...common }] });
    expect((await look(world, id)).engagement.replied).toBe(1);
  });

  test('each follow-up takes its own people, and bars them from a retry while it exists', async () => {
    const world = await startWorld();
    const answers = { 0: { error: 131047 }, 1: 'cut' };
    world.answer = (request) => answers[indexOf(request)];
    const source = await draft(world, undefined, { rate: 1, expiresAt: new Date(Date.now() + 5500).toISOString() });
    await world.sender.addRecipients(
      source,
      `phone,name,city\n${range(8)
        .map((at) => `${person(at)},N${at},C${at}\n`)
        .join('')}`,
      { keep: 'city' },
    );
    await world.sender.startCampaign(source);
    const followUp = async (who, more = {}) => {
      const id = await draft(world, undefined, { content: offer(['city']), ...more });
      await world.sender.addRecipients(id, undefined, { fromCampaign: source, who });
      return id;
    };
    await expect(followUp('unsent')).rejects.toThrow('is running, so its unsent rows may yet go');
    await expect(followUp('replied')).rejects.toThrow('has no such rows');
    await expect(followUp('unread', { tenant: 'bank' })).rejects.toMatchObject({ code: 'not_found' });
    await world.advance('10s');
    await world.postStatus(world.requests[2], 'read');
    await writes(world, 3, says('Yes'));

    const ids = {};
    const expected = { unsent: [6, 7], failed: [0], unread: [4, 5], unanswered: [2, 4, 5], replied: [3] };
    for (const [who, indexes] of Object.entries(expected)) {
      ids[who] = await followUp(who);
      expect((await reportOf(world, ids[who])).map(({ city, name }) => city + name)).toEqual(
        indexes.map((at) => `C${at}N${at}`),
      );
    }
    await world.sender.updateCampaign(source, { expiresAt: inHours(1) });
    expect((await world.sender.retryCampaign(source)).requeued).toBe(0);
    const [failed] = await world.all({ campaign: source, state: 'failed' });
    await expect(world.sender.retryMessage(failed.id)).rejects.toThrow(ids.failed);
    const before = world.requests.length;
    await world.sender.deleteCampaign(ids.failed);
    expect((await world.sender.retryCampaign(source)).requeued).toBe(1);

    await world.sender.startCampaign(ids.unsent);
    await world.advance('10s');
    expect(recipientsOf(world.requests.slice(before))).toEqual([person(0), ...people(2, 6)]);
  });
});

test.each([
  ['a paused template', 132015, 1],
  ['a fault of the content', 131053, 5],
  ['failures of nearly all rows', 131026, 10],
])('late news of %s does not pause again a campaign that was resumed', async (_, code, count) => {
  const world = await startWorld({ numbers: { shop: { rate: 10 } }, autoPause: { sample: 10 } });
  const fail = async (from) => {
    for (const index of range(count, from)) await world.until(world.postStatus(world.accepted[index], 'failed', code));
    await world.advance('1s');
  };
  const id = await launch(world, 100);
  await world.advance('3s');
  await fail(0);
  expect((await look(world, id)).state).toBe('paused');
  await world.until(world.sender.resumeCampaign(id));
  await world.advance('1s');
  await fail(count);
  await world.advance('15s');
  expect(await look(world, id)).toMatchObject({ state: 'finished', counts: { queued: 0 } });
});
