import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.js';
import { BULK_STEP_MS } from '../../src/core/scheduler/tokens.js';
import { Simulation } from '../../src/simulate/run.js';
import { busiestSecond } from '../support/world.js';

const ENDLESS = 10_000_000;
const SEEDED = { seed: 2030, numRuns: 40 };

/** Tenants a to d of weight 1, and numbers at 80 a second that answer in 100 ms, unless stated. */
function simulate({ numbers = { A: {} }, weights = {}, slots = 512, fifo, accounts, ...config } = {}) {
  const sent = [];
  const simulation = new Simulation(
    {
      ...resolveConfig(config),
      slots,
      fifo,
      accounts,
      tenants: ['a', 'b', 'c', 'd'].map((name) => ({ name, weight: weights[name] ?? 1 })),
      numbers: Object.entries(numbers).map(([name, number]) => ({
        name,
        rate: 80,
        reserve: { fraction: 0.05 },
        latencyMs: 100,
        ...number,
      })),
    },
    (one) => sent.push({ ...one.work, ...one, waitMs: one.atMs - one.queuedAtMs }),
  );
  const matching = (filter) => sent.filter((one) => Object.entries(filter).every(([key, value]) => one[key] === value));
  return {
    simulation,
    sent,
    matching,
    count: (filter) => matching(filter).length,
    add: (tenant, lane, more = {}) => simulation.enqueue({ tenant, lane, number: 'A', count: ENDLESS, ...more }),
    advance: (ms) => simulation.advance(ms),
    /** Runs for a while, and forgets what was sent in it. */
    warmUp(ms = 2000) {
      simulation.advance(ms);
      sent.length = 0;
    },
  };
}

const PLENTY = { rate: 100_000 };
/** The two ways in which lanes and tenants can have to compete. */
const SCARCITIES = [
  ['tokens', { numbers: { A: {}, B: {} } }],
  ['slots', { slots: 1, numbers: { A: { ...PLENTY, latencyMs: 10 }, B: { ...PLENTY, latencyMs: 10 } } }],
];

describe('lanes', () => {
  const firstFive = (options) => {
    const world = simulate({ slots: 1, numbers: { A: PLENTY }, ...options });
    world.add('c', 'bulk', { campaign: 'sale', count: 1 });
    world.add('a', 'interactive', { count: 5 });
    world.add('b', 'interactive', { count: 5 });
    world.advance(2000);
    return world.sent.slice(0, 5);
  };
  const namesOf = (sent) => sent.map(({ tenant, index, campaign }) => (campaign ? 'campaign' : tenant + index));

  test('with one slot, the order is a0, b0, a1, campaign, b1', () => {
    expect(namesOf(firstFive())).toEqual(['a0', 'b0', 'a1', 'campaign', 'b1']);
    expect(namesOf(firstFive({ fifo: true }))).toEqual(['campaign', 'a0', 'a1', 'a2', 'a3']);
  });

  test('each decision says why it was made', () => {
    expect(firstFive().map(({ why }) => why)).toEqual([
      'lane_priority',
      'lane_priority',
      'lane_priority',
      'lane_share',
      'tenant_turn',
    ]);
  });

  test('strict always takes the most urgent lane', () => {
    expect(namesOf(firstFive({ policy: 'strict' }))).toEqual(['a0', 'b0', 'a1', 'b1', 'a2']);
  });

  test.each([
    [
      ['interactive', 'bulk'],
      [60, 20],
    ],
    [
      ['critical', 'interactive', 'bulk'],
      [40, 30, 10],
    ],
  ])('%j share one number as %j, while another number sends bulk', (lanes, shares) => {
    const world = simulate({ numbers: { A: {}, B: { rate: 1000 } } });
    for (const lane of lanes) world.add('a', lane);
    world.add('a', 'bulk', { number: 'B' });
    world.warmUp();
    world.advance(20_200);
    for (const [index, lane] of lanes.entries())
      expect(world.count({ number: 'A', lane }) / 20).toBeCloseTo(shares[index], 0);
    expect(world.count({ number: 'B' }) / 20.2).toBeGreaterThan(930);
  });

  describe.each(SCARCITIES)('when %s are scarce', (_, options) => {
    test.each(['weighted', 'strict'])('endless replies do not starve bulk under the %s policy', (policy) => {
      const world = simulate({ ...options, policy, lanes: { bulk: { promoteAfter: '5s' } } });
      world.add('a', 'interactive');
      world.add('b', 'bulk');
      world.advance(26_000);
      const bulk = world.matching({ lane: 'bulk' });
      const gaps = bulk.map(({ atMs }, index) => atMs - (bulk[index - 1]?.atMs ?? 0));
      expect(bulk.length).toBeGreaterThanOrEqual(5);
      expect(Math.max(...gaps)).toBeLessThan(5100);
      if (policy === 'strict') expect(bulk.map(({ why }) => why)).toEqual(Array(5).fill('promoted'));
    });

    test('endless codes do not starve replies under the strict policy', () => {
      const world = simulate({ ...options, policy: 'strict' });
      world.add('a', 'critical');
      world.add('b', 'interactive');
      world.advance(31_000);
      expect(world.count({ lane: 'interactive' })).toBe(3);
    });
  });

  test('bulk sent on another number is not the promotion that bulk is owed on this one', () => {
    const world = simulate({ policy: 'strict', numbers: { A: {}, B: {} } });
    world.add('a', 'interactive');
    world.add('b', 'bulk');
    world.add('b', 'bulk', { number: 'B' });
    world.advance(61_000);
    expect(world.count({ number: 'A', lane: 'bulk' })).toBe(1);
  });
});

describe.each(SCARCITIES)('tenants, when %s are scarce,', (scarce, options) => {
  test('share by weight and are charged by cost', () => {
    const world = simulate({ ...options, weights: { a: 3 } });
    world.add('a', 'bulk');
    world.add('b', 'bulk');
    world.add('c', 'bulk', { cost: 2 });
    world.advance(30_000);
    expect(world.count({ tenant: 'a' }) / world.count({ tenant: 'b' })).toBeCloseTo(3, 1);
    expect(world.count({ tenant: 'b' }) / world.count({ tenant: 'c' })).toBeCloseTo(2, 1);
  });

  test('bank no credit by idling', () => {
    const world = simulate(options);
    world.add('b', 'bulk', { count: 1 });
    world.add('a', 'bulk');
    world.warmUp(60_000);
    world.add('b', 'bulk');
    world.advance(1000);
    expect(Math.abs(world.count({ tenant: 'a' }) - world.count({ tenant: 'b' }))).toBeLessThanOrEqual(2);
  });

  test('buy nothing with more campaigns or numbers', () => {
    const world = simulate(options);
    for (const campaign of ['x', 'y', 'z']) world.add('a', 'bulk', { campaign });
    world.add('a', 'bulk', { number: 'B' });
    world.add('b', 'bulk');
    world.advance(20_000);
    const ofA = world.count(scarce === 'slots' ? { tenant: 'a' } : { tenant: 'a', number: 'A' });
    expect(ofA / world.count({ tenant: 'b' })).toBeCloseTo(1, 1);
  });

  test('do not wait behind their own campaign', () => {
    const world = simulate(options);
    world.add('a', 'bulk', { campaign: 'sale' });
    world.warmUp();
    world.add('a', 'bulk', { count: 1 });
    world.advance(100);
    expect(world.sent.findIndex(({ campaign }) => !campaign)).toBeOneOf([0, 1]);
  });
});

test('a tenant’s order updates get every second turn, however many campaigns it runs', () => {
  const { scheduler } = simulate({ numbers: { A: PLENTY } }).simulation;
  for (let id = 0; id <= 50; id++) {
    const stream = scheduler.openStream({
      id,
      tenant: 'a',
      number: 'A',
      lane: 'bulk',
      kind: id === 50 ? 'utility' : '',
    });
    scheduler.offer(stream, Array(3).fill({ id, cost: 1 }), 0);
  }
  scheduler.next(0);
  for (const budget of scheduler.wantGrants) budget.grant(budget.grantSize);
  expect(Array.from({ length: 8 }, () => scheduler.next(0).id)).toEqual([50, 0, 50, 1, 50, 2, 3, 4]);
});

describe('slots', () => {
  test('a slow provider cannot leave every slot under bulk', () => {
    const world = simulate({ slots: 100, numbers: { A: { rate: 1000, latencyMs: 30_000 } } });
    world.add('a', 'bulk');
    world.advance(2000);
    world.add('b', 'interactive', { count: 50 });
    world.advance(1000);
    world.add('b', 'critical', { count: 50 });
    world.advance(1000);
    expect(['bulk', 'interactive', 'critical'].map((lane) => world.count({ lane }))).toEqual([85, 10, 5]);
    expect(world.matching({ lane: 'interactive' })[0]).toMatchObject({ waitMs: 0, why: 'reserved_slot' });
  });

  test('one number whose requests hang takes at most three quarters of them', () => {
    const world = simulate({ slots: 100, numbers: { A: { rate: 1000, latencyMs: 30_000 }, B: {} } });
    for (const lane of ['bulk', 'interactive', 'critical']) world.add('a', lane);
    world.add('b', 'bulk', { number: 'B' });
    world.advance(10_000);
    expect(world.count({ number: 'A' })).toBe(75);
    expect(world.count({ number: 'B' })).toBeGreaterThan(740);
  });
});

describe('rate', () => {
  test.each([1, 20, 80, 1000])('bulk at %d a second is even, and stops the reserve short', (rate) => {
    const world = simulate({ numbers: { A: { rate } } });
    const ceiling = rate - Math.min(Math.round(rate * 0.05), rate - 1);
    world.add('a', 'bulk');
    world.advance(30_000);
    expect(busiestSecond(world.sent)).toBe(ceiling);
    expect(world.sent.length / 30).toBeGreaterThan(ceiling * 0.98);
    const gaps = world.sent.slice(1).map(({ atMs }, index) => atMs - world.sent[index].atMs);
    expect(Math.max(...gaps)).toBeLessThan(1010 / ceiling + 25 + BULK_STEP_MS);
  });

  test('a burst of replies finds the reserve in hand at any moment of a campaign', () => {
    const world = simulate();
    world.add('a', 'bulk');
    for (let burst = 0; burst < 50; burst++) {
      world.advance(1237);
      world.add('b', 'interactive', { count: 4 });
    }
    world.advance(100);
    expect(world.matching({ lane: 'interactive' }).map(({ waitMs }) => waitMs)).toEqual(Array(200).fill(0));
  });

  test('an account’s rate is shared by its numbers, and replies still go at once', () => {
    const numbers = { A: { account: 'x' }, B: { account: 'x' } };
    const world = simulate({ accounts: [{ name: 'x', rate: 100 }], numbers });
    world.add('a', 'bulk');
    world.add('b', 'bulk', { number: 'B' });
    for (let reply = 0; reply < 40; reply++) {
      world.advance(503);
      world.add('c', 'interactive', { count: 1 });
    }
    world.advance(10);
    expect(busiestSecond(world.sent)).toBeLessThanOrEqual(100);
    expect(world.sent.length / 20).toBeGreaterThan(92);
    expect(world.count({ tenant: 'a' }) / world.count({ tenant: 'b' })).toBeCloseTo(1, 1);
    expect(Math.max(...world.matching({ tenant: 'c' }).map(({ waitMs }) => waitMs))).toBe(0);
  });

  test('lowering the rate blocks no reply, and the new rate holds from then on', () => {
    const world = simulate({ numbers: { A: { rate: 1000 } } });
    world.add('a', 'bulk');
    world.warmUp();
    world.simulation.scheduler.setNumber({ name: 'A', account: '', rate: 80, reserve: { fraction: 0.05 } }, 2000);
    world.add('b', 'interactive', { count: 3 });
    world.advance(500);
    world.add('b', 'interactive');
    world.advance(3000);
    expect(world.sent.slice(0, 3).map(({ waitMs }) => waitMs)).toEqual([0, 0, 0]);
    expect(busiestSecond(world.sent)).toBeLessThanOrEqual(80);
  });
});

describe('for any workload', () => {
  const scarcity = fc.record({
    rate: fc.integer({ min: 20, max: 300 }),
    slots: fc.constantFrom(1, 3, 8, 512),
    latencyMs: fc.integer({ min: 5, max: 60 }),
  });
  const weight = fc.integer({ min: 1, max: 5 });
  const setUp = ({ slots, ...number }, options) => simulate({ slots, numbers: { A: number }, ...options });

  const PROPERTIES = {
    'lanes share by their weights': (fifo) =>
      fc.property(scarcity, weight, weight, weight, (scarce, critical, interactive, bulk) => {
        const weights = { bulk, interactive, critical };
        const lanes = Object.fromEntries(
          Object.entries(weights).map(([lane, each]) => [lane, { weight: each, reservedSlots: 0 }]),
        );
        const world = setUp(scarce, { fifo, lanes });
        for (const lane of Object.keys(weights)) world.add('a', lane);
        world.warmUp();
        world.advance(20_000);
        for (const [lane, each] of Object.entries(weights)) {
          expect(
            Math.abs(world.count({ lane }) / world.sent.length - each / (critical + interactive + bulk)),
          ).toBeLessThan(0.03);
        }
      }),
    'tenants get work in proportion to their weights, however late they come': (fifo) =>
      fc.property(
        scarcity,
        fc.array(fc.tuple(weight, fc.constantFrom(1, 2, 6)), { minLength: 2, maxLength: 4 }),
        (scarce, tenants) => {
          const names = ['a', 'b', 'c', 'd'].slice(0, tenants.length);
          const world = setUp(scarce, {
            fifo,
            weights: Object.fromEntries(names.map((name, index) => [name, tenants[index][0]])),
          });
          for (const [index, name] of names.entries()) {
            world.add(name, 'bulk', { cost: tenants[index][1] });
            world.warmUp(1000);
          }
          world.advance(20_000);
          const served = names.map(
            (tenant, index) => (world.count({ tenant }) * tenants[index][1]) / tenants[index][0],
          );
          expect(Math.max(...served) - Math.min(...served)).toBeLessThanOrEqual(12 + 0.03 * served[0]);
        },
      ),
    'a reply waits for at most one other send': (fifo) =>
      fc.property(scarcity, fc.integer({ min: 300, max: 5000 }), (scarce, afterMs) => {
        const world = setUp(scarce, { fifo });
        world.add('a', 'bulk');
        world.warmUp(afterMs);
        world.add('a', 'interactive', { count: 1 });
        world.advance(200);
        expect(world.sent.findIndex(({ lane }) => lane === 'interactive')).toBeOneOf([0, 1]);
      }),
  };

  test.each(Object.entries(PROPERTIES))('%s, which first-in-first-out fails', (_, property) => {
    fc.assert(property(false), SEEDED);
    expect(fc.check(property(true), { ...SEEDED, endOnFailure: true }).failed).toBe(true);
  });

  test('everything is sent, and no sliding second holds more than the rate', () => {
    const arrival = fc.record({
      afterMs: fc.nat(700),
      tenant: fc.constantFrom('a', 'b', 'c'),
      lane: fc.constantFrom('critical', 'interactive', 'bulk'),
      number: fc.constantFrom('A', 'B'),
      count: fc.integer({ min: 1, max: 150 }),
    });
    const property = fc.property(
      scarcity,
      fc.option(fc.integer({ min: 1, max: 200 }), { nil: undefined }),
      fc.constantFrom('weighted', 'strict'),
      fc.array(arrival, { maxLength: 20 }),
      ({ slots, ...number }, accountRate, policy, arrivals) => {
        const numbers = { A: { ...number, account: 'x' }, B: { ...number, account: 'x' } };
        const world = simulate({ slots, policy, numbers, accounts: [{ name: 'x', rate: accountRate }] });
        for (const { afterMs, tenant, lane, ...more } of arrivals) {
          world.advance(afterMs);
          world.add(tenant, lane, more);
        }
        world.advance(Infinity);
        expect(world.sent).toHaveLength(arrivals.reduce((sum, { count }) => sum + count, 0));
        expect(busiestSecond(world.sent)).toBeLessThanOrEqual(accountRate ?? Infinity);
        for (const name of ['A', 'B'])
          expect(busiestSecond(world.matching({ number: name }))).toBeLessThanOrEqual(number.rate);
      },
    );
    fc.assert(property, { ...SEEDED, numRuns: 200 });
  });
});
