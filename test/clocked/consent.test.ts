import { describe, expect, test, vi } from 'vitest';
import { draft, launch } from '../support/campaigns.js';
import { person, range, template, text } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const TEMPLATES = [
  { name: 'offer', category: 'MARKETING' },
  { name: 'shipped', category: 'UTILITY' },
  { name: 'otp', category: 'AUTHENTICATION' },
];

async function start(changes = {}, provider = {}) {
  const world = await startWorld(changes, { provider: { templates: TEMPLATES, ...provider } });
  await world.advance('5s');
  let inbound = 0;
  return Object.assign(world, {
    sendTemplate: (name, index = 1, fields = {}) =>
      world.send({ content: template(name), to: person(index), ...fields }),
    campaign: (name, people, fields = {}) =>
      world.until(launch(world, `phone\n${people.map(person).join('\n')}\n`, { content: template(name), ...fields })),
    writes(index, content, agoS = 0) {
      const message = { id: `wamid.in.${++inbound}`, from: person(index).slice(1), timestamp: seconds() - agoS };
      return world.webhook({ messages: [{ ...message, ...(typeof content === 'string' ? text(content) : content) }] });
    },
    /** After a second: each message's reason for ending or waiting, or else its state. */
    async outcomes(messages) {
      await world.advance('1s');
      const views = await Promise.all(messages.map(world.get));
      return views.map(({ state, reason, waiting }) => reason ?? waiting?.reason ?? state);
    },
    rowsOf: async (campaign) => (await world.all({ campaign })).reverse(),
    optedOut: async () => (await world.sender.listOptOuts({ from: 'shop' })).data.map(({ contact }) => contact).sort(),
  });
}

const seconds = () => Math.floor(Date.now() / 1000);

async function skipHours(world, hours) {
  await world.stop();
  vi.setSystemTime(Date.now() + hours * 3_600_000);
  await world.start();
  await world.advance('2s');
}

describe('categories', () => {
  test('a single authentication template is critical, and expires like one', async () => {
    const world = await start();
    const listed = await world.sendTemplate('login_code', 1, { tenant: 'bank' });
    expect(await world.sendTemplate('otp')).toMatchObject({
      lane: 'critical',
      category: 'authentication',
      expiresAt: listed.expiresAt,
    });
    expect(await world.sendTemplate('otp', 1, { lane: 'bulk' })).toMatchObject({ lane: 'bulk' });
    expect(await world.sendMany(1, { content: template('otp') })).toMatchObject([{ lane: 'bulk' }]);
    expect(await world.sendTemplate('unlisted')).toMatchObject({ lane: 'bulk', category: null });
  });

  test('an order update stays bulk, but overtakes the tenant’s marketing and outlasts a takeover', async () => {
    const world = await start({ numbers: { shop: { rate: 20 } } });
    await world.sendMany(300);
    await world.advance('1s');
    const before = world.accepted.length;
    expect(await world.sendTemplate('shipped')).toMatchObject({ lane: 'bulk', category: 'utility' });
    await world.sender.takeover({ tenant: 'acme', from: 'shop', to: person(1) });
    await world.advance('1s');
    expect(world.accepted.slice(before, before + 4).map(({ to }) => to)).toContain(person(1));
  });
});

describe('opt-outs', () => {
  test('an opt-out stops marketing by every way in, while codes, order updates and replies go', async () => {
    const world = await start(
      { tenants: { acme: { criticalTemplates: ['vip'] } } },
      {
        templates: [...TEMPLATES, { name: 'vip', category: 'MARKETING' }],
      },
    );
    await world.writes(1, 'STOP');
    const singles = await Promise.all(['offer', 'shipped', 'otp', 'vip'].map((name) => world.sendTemplate(name)));
    const [reply, batch] = [await world.send(), await world.sendMany(2, {}, 1)];
    const rows = await world.rowsOf(await world.campaign('shipped', [1, 3]));
    expect(await world.outcomes(singles)).toEqual(['opted_out', 'accepted', 'accepted', 'accepted']);
    expect(await world.outcomes([reply, ...batch])).toEqual(['accepted', 'opted_out', 'accepted']);
    expect(await world.outcomes(rows)).toEqual(['opted_out', 'accepted']);
  });

  test('the provider’s own stop covers marketing alone, and no start word ends it', async () => {
    const world = await start();
    const stop = { wa_id: person(1).slice(1), category: 'marketing_messages', value: 'stop', timestamp: seconds() - 9 };
    await world.webhook({ user_preferences: [stop] }, { field: 'user_preferences' });
    await world.writes(1, 'start');
    const rows = [];
    for (const name of ['shipped', 'offer']) rows.push(...(await world.rowsOf(await world.campaign(name, [1]))));
    expect(await world.outcomes(rows)).toEqual(['accepted', 'opted_out']);
  });

  test('people who write a stop word in mid-campaign do not get it', async () => {
    const world = await start({ numbers: { shop: { rate: 10 } } });
    const campaign = await world.campaign('offer', range(50));
    const stops = [
      ' Stop! ',
      'UNSUBSCRIBE',
      'opt-out',
      '¡BAJA!',
      'Parar promocoes',
      'DÉSABONNER.',
      'ABONELİKTEN ÇIK',
      'СТОП 🛑',
      'الغاء الاشتراك',
      'बंद करें।',
      { type: 'button', button: { text: 'Stop promotions', payload: 'x' } },
      { type: 'button', button: { text: 'No thanks', payload: 'STOP' } },
      { type: 'interactive', interactive: { type: 'button_reply', button_reply: { id: '1', title: 'Stop' } } },
    ];
    const others = ['please stop the order', 'cancel', 'stop 2', '?', { type: 'image', image: { caption: 'stop' } }];
    for (const [index, content] of [...stops, ...others].entries()) await world.writes(30 + index, content);
    await world.advance('15s');
    const skipped = (await world.rowsOf(campaign)).filter(({ reason }) => reason === 'opted_out');
    expect(skipped.map(({ to }) => to)).toEqual(range(stops.length, 30).map(person));
    expect(world.accepted).toHaveLength(50 - stops.length);
  });

  test('a message’s own time decides between stop and start, a tie stops, and each change is an event', async () => {
    const world = await start({ tenants: { acme: { events: {} } } });
    const orders = [
      [
        ['stop', 9],
        ['start', 5],
      ],
      [
        ['start', 5],
        ['stop', 9],
      ],
      [
        ['stop', 5],
        ['start', 9],
      ],
      [
        ['start', 5],
        ['stop', 5],
      ],
      [
        ['stop', 5],
        ['start', 5],
        ['stop', 2],
      ],
    ];
    for (const [index, words] of orders.entries())
      for (const [word, agoS] of words) await world.writes(index, word, agoS);
    await world.sender.addOptOuts({ from: 'shop', contacts: [person(5), person(5)] });
    await world.writes(5, 'start');
    expect(await world.optedOut()).toEqual([2, 3, 4, 5].map(person));
    const { data } = await world.until(world.sender.listEvents({ tenant: 'acme', types: 'opt_out,opt_in' }));
    expect(data.map(({ type, data }) => `${type} ${data.source} ${data.contact.at(-1)}`)).toEqual([
      'opt_out keyword 0',
      'opt_in keyword 0',
      'opt_out keyword 2',
      'opt_out keyword 3',
      'opt_out keyword 4',
      'opt_out api 5',
    ]);
  });

  test('a number’s own words replace the built-in ones', async () => {
    const world = await start({ numbers: { shop: { stopWords: ['Não quero', '🛑'] } } });
    for (const [index, word] of ['nao quero!', '🛑', 'stop', '👍'].entries()) await world.writes(index, word);
    await world.reload({ numbers: { shop: { stopWords: [] } } });
    await world.writes(4, 'stop');
    expect(await world.optedOut()).toEqual([person(0), person(1)]);
  });

  test('a template of unknown category waits a minute for the look-up, and then only a batch is skipped', async () => {
    const world = await start();
    await world.sender.addOptOuts({ from: 'shop', contacts: [1, 2, 3, 4].map(person) });
    const messages = [
      await world.sendTemplate('mystery', 1),
      ...(await world.sendMany(1, { content: template('mystery') }, 2)),
      await world.sendTemplate('new_offer', 3),
      await world.sendTemplate('mystery', 4, { ttl: '10s' }),
      await world.sendTemplate('mystery', 5),
    ];
    expect(await world.outcomes(messages)).toEqual(['category', 'category', 'category', 'category', 'accepted']);
    world.provider.templates = [...TEMPLATES, { name: 'new_offer', category: 'MARKETING' }];
    await world.advance('60s');
    expect(await world.outcomes(messages)).toEqual(['accepted', 'opted_out', 'opted_out', 'accepted', 'accepted']);
  });

  test('marketingGap neither stops nor counts a campaign’s test', async () => {
    const world = await start({ tenants: { acme: { marketingGap: '24h' } } });
    const id = await world.until(draft(world, undefined, { content: template() }));
    const tryOut = () => world.sender.testCampaign(id, { to: person(1) });
    const messages = [await tryOut(), await world.sendTemplate('offer'), await tryOut()];
    expect(await world.outcomes(messages)).toEqual(['accepted', 'accepted', 'accepted']);
  });

  test('marketingGap does not count a message that the provider gave back', async () => {
    const world = await start({ tenants: { acme: { marketingGap: '24h' } } });
    world.provider.templates = [...TEMPLATES, { name: 'news', category: 'MARKETING' }];
    await world.campaign('offer', [1]);
    await world.advance('1s');
    await world.postStatus(world.accepted[0], 'failed', 132015);
    const news = await world.sendTemplate('news', 1, { sendAt: new Date(Date.now() + 500).toISOString() });
    expect(await world.outcomes([news])).toEqual(['accepted']);
    expect((await world.get(news)).category).toBe('marketing');
  });

  test('marketingGap holds across campaigns, batches and numbers, and a failed message does not count', async () => {
    const world = await start({ tenants: { bank: { marketingGap: '24h' } } });
    const bank = { tenant: 'bank' };
    world.answer = ({ to }) =>
      to === person(2) ? { error: 131026 } : world.requests.length ? undefined : { error: 131000 };
    await world.campaign('offer', [1, 2], bank);
    await world.advance('1m');
    expect(world.accepted.map(({ to }) => to)).toEqual([person(1)]);
    world.answer = () => undefined;
    const batch = await world.sender.sendBatch(
      [1, 2, 2].map((index) => ({ ...bank, from: 'shop', to: person(index), content: template() })),
    );
    const elsewhere = await world.sendTemplate('offer', 1, { ...bank, from: 'desk' });
    expect(await world.outcomes([...batch, elsewhere])).toEqual([
      'frequency_cap',
      'accepted',
      'frequency_cap',
      'frequency_cap',
    ]);
    const exempt = [await world.sendTemplate('shipped', 1, bank), await world.sendTemplate('offer', 1)];
    expect(await world.outcomes(exempt)).toEqual(['accepted', 'accepted']);
    await skipHours(world, 24);
    expect(await world.outcomes([await world.sendTemplate('offer', 1, bank)])).toEqual(['accepted']);
  });
});

describe('limits', () => {
  test('a learnt limit stops a campaign short of the reserve, and never holds a code or an order update', async () => {
    const world = await start({}, { messagingLimit: 'TIER_50' });
    await world.campaign('offer', range(80, 100));
    await world.advance('2s');
    expect(world.accepted).toHaveLength(45);
    const urgent = await Promise.all(range(8).map((index) => world.sendTemplate(index % 2 ? 'otp' : 'shipped', index)));
    expect(await world.outcomes(urgent)).toEqual(Array(8).fill('accepted'));
    const mass = [
      await world.sendTemplate('offer', 20),
      ...(await world.sendMany(1, { content: template('shipped') })),
    ];
    expect(await world.outcomes(mass)).toEqual(['daily_limit', 'daily_limit']);
  });

  test('the reserve holds against a batch, and a failed delivery frees its place', async () => {
    const world = await start({ accounts: { main: { dailyRecipients: 50 } } });
    await world.sendMany(60);
    await world.advance('2s');
    expect(world.accepted).toHaveLength(45);
    const [first, second, third] = world.accepted;
    await world.send({ content: template('shipped'), to: third.to });
    await world.advance('1s');
    for (const request of [first, first, second, third]) await world.postStatus(request, 'failed', 131026);
    await world.advance('2s');
    // The third person also got an order update, and keeps their place.
    expect(world.accepted).toHaveLength(45 + 1 + 2);
    const codes = await Promise.all(range(6).map((index) => world.sendTemplate('otp', index)));
    expect(await world.outcomes(codes)).toEqual([...Array(5).fill('accepted'), 'daily_limit']);
  });

  test('dailyMessages holds a tenant’s bulk on all its numbers for a rolling day, and nothing else', async () => {
    const world = await start({ tenants: { bank: { dailyMessages: 10 } } });
    world.answer = () => (world.requests.length === 0 ? { error: 131000 } : undefined);
    await world.sendMany(4, { tenant: 'bank', from: 'desk' });
    await world.advance('1m');
    const batch = await world.sendMany(20, { tenant: 'bank' });
    await world.advance('2s');
    expect(world.accepted).toHaveLength(10);
    const others = [await world.sendTemplate('otp', 1, { tenant: 'bank' }), await world.sendTemplate('offer')];
    expect(await world.outcomes([batch[19], ...others])).toEqual(['quota', 'accepted', 'accepted']);
    await skipHours(world, 23);
    expect(world.accepted).toHaveLength(12);
    await skipHours(world, 2);
    expect(world.accepted).toHaveLength(22);
    await world.reload({ tenants: { bank: { dailyMessages: 100 } } });
    expect(await world.outcomes([batch[19]])).toEqual(['accepted']);
  });
});

describe('fallback', () => {
  const closed = ({ body }) => (body.type === 'text' ? { error: 131047 } : undefined);
  const fallback = template('shipped');

  test('a fallback goes once for a conversation, until the customer writes again', async () => {
    const world = await start();
    world.answer = closed;
    const messages = [await world.send({ fallback, idempotencyKey: 'k' }), await world.send({ fallback })];
    expect(await world.outcomes(messages)).toEqual(['accepted', 'window_closed']);
    expect(world.accepted.map(({ body }) => body.template.name)).toEqual(['shipped']);
    expect(await world.send({ fallback, idempotencyKey: 'k' })).toMatchObject({
      id: messages[0].id,
      usedFallback: true,
      category: 'utility',
      attempts: [{ outcome: 'rejected', error: { code: 131047 } }, { outcome: 'accepted' }],
    });
    await world.writes(1, 'Hello');
    expect(await world.outcomes([await world.send({ fallback: fallback.template })])).toEqual(['accepted']);
  });

  test('a fallback follows 131047 by webhook too, however often that comes, and no other error', async () => {
    const world = await start();
    const messages = [await world.send({ fallback: template('otp') }), await world.send({ fallback, to: person(2) })];
    await world.advance('1s');
    const [first, second] = world.accepted;
    await world.postStatus(second, 'failed', 131026);
    for (const _ of range(2)) {
      await world.postStatus(first, 'failed', 131047);
      expect(await world.outcomes(messages)).toEqual(['accepted', 'not_on_whatsapp']);
    }
    expect(world.accepted).toHaveLength(3);
    expect(await world.get(messages[0])).toMatchObject({ lane: 'critical', providerId: world.accepted[2].wamid });
  });

  test('a fallback obeys consent by its own category, and one that was skipped does not count', async () => {
    const world = await start();
    world.answer = closed;
    await world.sender.addOptOuts({ from: 'shop', contacts: [person(1)] });
    expect(await world.outcomes([await world.send({ fallback: template('offer') })])).toEqual(['opted_out']);
    expect(await world.outcomes([await world.send({ fallback })])).toEqual(['accepted']);
    await expect(world.send({ fallback: text() })).rejects.toThrow('fallback is not a template');
  });

  test('a fallback that the provider refused does not count either', async () => {
    const world = await start();
    world.answer = (request) => closed(request) ?? (world.requests.length < 2 ? { error: 132000 } : undefined);
    expect(await world.outcomes([await world.send({ fallback })])).toEqual(['template_parameters']);
    expect(await world.outcomes([await world.send({ fallback })])).toEqual(['accepted']);
  });

  test('one that was refused on the person’s account is not repeated', async () => {
    const world = await start();
    world.answer = (request) => closed(request) ?? { error: 131049 };
    expect(await world.outcomes([await world.send({ fallback })])).toEqual(['marketing_limit']);
    expect(await world.outcomes([await world.send({ fallback })])).toEqual(['window_closed']);
  });

  test('a reply’s fallback counts once in dailyMessages, and waits for it', async () => {
    const world = await start({ tenants: { acme: { dailyMessages: 2 } } });
    world.answer = (request) => closed(request) ?? (world.requests.length < 2 ? { error: 131000 } : undefined);
    const replies = [];
    for (const index of range(3)) {
      await world.writes(index, 'Hello');
      replies.push(await world.send({ to: person(index), fallback }));
      await world.advance('1m');
    }
    expect(replies.map(({ lane }) => lane)).toEqual(Array(3).fill('interactive'));
    expect(await world.outcomes(replies)).toEqual(['accepted', 'accepted', 'quota']);
  });

  test('a bot’s fallback does not follow a takeover', async () => {
    const world = await start();
    const message = await world.send({ fallback });
    await world.advance('1s');
    await world.sender.takeover({ tenant: 'acme', from: 'shop', to: person(1) });
    await world.postStatus(world.accepted[0], 'failed', 131047);
    expect(await world.outcomes([message])).toEqual(['taken_over']);
  });
});
