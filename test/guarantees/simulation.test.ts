import { afterEach, describe, expect, test, vi } from 'vitest';
import { SlidingSecond } from '../../src/core/scheduler/sliding-second.js';
import { Tokens } from '../../src/core/scheduler/tokens.js';
import { range } from '../support/rig.js';
import { MESSAGES } from '../support/tables.js';
import { busiestSecond } from '../support/world.js';
import { markOf, playStory } from './story.js';

// FAIRLANE_SEEDS=1-10000 runs more of them, and FAIRLANE_SEEDS=417 replays one.
const [first, last = first] = (process.env.FAIRLANE_SEEDS ?? '1-40').split('-').map(Number);

afterEach(() => vi.restoreAllMocks());

function ratesHold({ world, rates }) {
  const on = (name) => world.requests.filter(({ number }) => number === name);
  const shop = on('shop');
  for (const [index, { atMs }] of shop.entries()) {
    // A second that a change of rate cuts through may hold the higher of the two.
    const inForce = rates.filter(
      ({ fromMs }, at) => fromMs < atMs + 1000 && (rates[at + 1]?.fromMs ?? Infinity) >= atMs,
    );
    const limit = Math.max(...inForce.map(({ rate }) => rate));
    expect(shop[index + limit]?.atMs ?? Infinity, 'a rate was exceeded').toBeGreaterThanOrEqual(atMs + 1000);
  }
  expect(busiestSecond(on('desk')), 'a rate was exceeded').toBeLessThanOrEqual(world.config.numbers.desk.rate);
  expect(busiestSecond(shop), 'an account’s rate was exceeded').toBeLessThanOrEqual(
    world.config.accounts.main.rate ?? Infinity,
  );
}

/** Unless someone asked for it, or a restore made fairlane forget the first time. */
function nothingIsSentTwice({ world, revoked, mayRepeat }) {
  const data = world.requests.map(({ body }) => body.biz_opaque_callback_data);
  expect(new Set(data).size, 'callback data was given out twice').toBe(data.length);
  const marks = world.accepted
    .filter((request) => !revoked.has(request))
    .map(markOf)
    .filter((mark) => !mayRepeat.has(mark));
  expect(new Set(marks).size, 'a message was sent twice').toBe(marks.length);
}

/** A message that a webhook sent back, or that changed lane, has rightly lost its place. */
async function conversationsKeepTheirOrder({ world, messages, revoked, mayRepeat }) {
  const lanes = new Map(
    await world.sql(
      "SELECT details ->> 'metadata', lane FROM messages JOIN streams ON streams.id = stream WHERE json_valid(details)",
    ),
  );
  const sentBack = new Set([...[...revoked].map(markOf), ...mayRepeat]);
  const latest = new Map();
  for (const request of world.requests) {
    const message = messages.get(markOf(request));
    if (!message || sentBack.has(message.metadata) || lanes.get(message.metadata) !== message.lane) continue;
    const conversation = [message.tenant, message.from, message.to, message.lane].join();
    if (message.id < (latest.get(conversation) ?? '')) {
      const both = await Promise.all([message.id, latest.get(conversation)].map((id) => world.get({ id })));
      expect.fail(`a conversation’s order was broken: ${JSON.stringify(both)}`);
    }
    latest.set(conversation, message.id);
  }
}

async function countsAddUp({ world, campaigns }) {
  const counted = await world.sql('SELECT stream, state, reason, n FROM counts WHERE n <> 0 ORDER BY 1, 2, 3');
  const real = await world.sql(
    `SELECT stream, state, COALESCE(reason, ''), COUNT(*) FROM ${MESSAGES} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`,
  );
  expect(counted, 'the counts are wrong').toEqual(real);
  for (const { id, total } of campaigns.slice(-1)) {
    const { counts } = await world.sender.getCampaign(id);
    expect(
      Object.values(counts).reduce((sum, n) => sum + n),
      'the counts are wrong',
    ).toBe(total);
  }
}

async function everyConversationMoves({ world }) {
  const headless = await world.sql(
    'SELECT conversation_lock FROM results WHERE conversation_lock IS NOT NULL GROUP BY 1 HAVING MIN(place) > 0',
  );
  expect(headless, 'a conversation waits for nobody').toEqual([]);
}

/** Neither what was taken over nor what cannot be read goes afterwards, and neither does what the provider is known to have. */
function nothingGoesThatMustNot({ world, barred }) {
  for (const [mark, { fromRequest, because }] of barred)
    expect(world.requests.slice(fromRequest).map(markOf), `a message went although ${because}`).not.toContain(mark);
}

async function afterStep(story) {
  nothingGoesThatMustNot(story);
  ratesHold(story);
  nothingIsSentTwice(story);
  await conversationsKeepTheirOrder(story);
  await everyConversationMoves(story);
  await countsAddUp(story);
}

async function allWorkIsFinished({ world, messages, campaigns, revoked, mayRepeat, poisoned, everPoisoned }) {
  const stored = await world.all();
  expect(stored.length, 'a message was lost').toBe(
    messages.size + campaigns.reduce((sum, { total }) => sum + total, 0),
  );
  expect(
    stored.filter(({ state }) => state === 'queued' || state === 'sending'),
    'work was left',
  ).toEqual([]);
  const taken = new Set(world.accepted.filter((request) => !revoked.has(request)).map(markOf));
  for (const { metadata, state } of stored.filter(({ campaign, id }) => !campaign && !poisoned.has(id))) {
    if (mayRepeat.has(metadata)) continue;
    const states = taken.has(metadata)
      ? ['accepted', 'sent', 'delivered', 'read', 'unknown']
      : ['failed', 'skipped', 'unknown'];
    expect(state, `the state of ${metadata} is untrue`).toBeOneOf(states);
  }
  for (const { id } of campaigns)
    expect((await world.sender.getCampaign(id)).state).toBeOneOf(['finished', 'cancelled']);
  expect(world.service.engine.dispatcher.scheduler.slots.total).toBe(0);
  for (const id of poisoned) expect((await world.get({ id })).state).toBeOneOf(['failed', 'skipped']);
  expect(world.logs.filter(({ level, id }) => level === 'error' && !everPoisoned.has(id))).toEqual([]);
}

test.each(range(last - first + 1, first))('seed %d keeps every promise', async (seed) => {
  await allWorkIsFinished(await playStory(seed, { afterStep }));
});

describe.skipIf(process.env.FAIRLANE_SEEDS)('the simulation notices', () => {
  const without = (method, isDropped) => (db) => {
    const real = db[method].bind(db);
    return Object.assign(db, { [method]: async (...call) => (isDropped(...call) ? [] : real(...call)) });
  };
  const readsLocksFor = (caller) => (query) =>
    query.render?.('sqlite', String).includes('conversation_lock = list.value') && new Error().stack.includes(caller);
  const withoutBrake = () => {
    vi.spyOn(SlidingSecond.prototype, 'add').mockReturnValue();
    vi.spyOn(Tokens.prototype, 'blockUntil').mockReturnValue();
    return {};
  };

  test.each([
    ['a missing brake', /rate was exceeded/, withoutBrake],
    [
      'unknown messages being sent again',
      /sent twice/,
      () => ({ bulk: { onUnknown: 'resend' }, firstMood: 'cutting' }),
    ],
    [
      'conversations without a lock',
      /order was broken/,
      () => ({ wrapDatabase: without('tuples', readsLocksFor('admission/order.')) }),
    ],
    [
      'a lock that is never passed on',
      /waits for nobody/,
      () => ({ wrapDatabase: without('tuples', readsLocksFor('passLocksOn')) }),
    ],
    [
      'counts that are not kept',
      /counts are wrong/,
      () => ({
        wrapDatabase: without(
          'write',
          ({ table }, rows) => table === 'counts' && rows.some((row) => row[0] === 'failed'),
        ),
      }),
    ],
  ])('%s', async (_, complaint, breakARule) => {
    const playSome = async () => {
      for (const seed of range(40, 1)) {
        const story = await playStory(seed, { afterStep, ...breakARule() });
        await allWorkIsFinished(story);
        await story.world.crash();
      }
    };
    await expect(playSome()).rejects.toThrow(complaint);
  });
});
