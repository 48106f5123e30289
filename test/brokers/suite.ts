import { expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { ACME_KEY, person, range, startRig, template, text } from '../support/rig.js';

export const request = (index, fields = {}) => ({ from: 'shop', to: person(index), content: template(), ...fields });
export const bodyOf = (body) => (typeof body === 'string' ? body : JSON.stringify(body));
export const queuesOf = async (node) => (await node.http('GET', '/v1/status')).body.queues;
export const recipientsOf = async (rig, query = {}) => (await rig.all(query)).map(({ to }) => to).reverse();

/** Every one of `count` people has one stored message, and was sent at most one. */
export async function expectEachOnce(rig, count) {
  const queued = async () => (await rig.sender.listMessages({ state: 'queued', limit: 1 })).data;
  await expect
    .poll(async () => (await rig.all()).length, { interval: 300, timeout: 45_000 })
    .toBeGreaterThanOrEqual(count);
  await expect.poll(async () => (await queuesOf(rig))[0]).toMatchObject({ ready: 0, unacknowledged: 0 });
  await expect.poll(queued).toEqual([]);
  await expect.poll(() => rig.all({ state: 'sending' })).toEqual([]);
  const stored = await rig.all();
  expect(stored.map(({ to }) => to).sort()).toEqual(range(count).map(person));
  const sent = new Set(rig.mock.requests.map(({ to }) => to));
  expect(rig.mock.requests).toHaveLength(sent.size);
  // What was about to be written at a kill is `unknown`, and is reported rather than sent again.
  expect(stored.filter(({ to, state }) => !sent.has(to) && state !== 'unknown')).toEqual([]);
}

/**
 * What every broker must pass. `declare(name)` makes a queue that keeps order, and gives its `publish(bodies)`.
 * `config({ name: tenant })` gives the settings that consume those queues.
 */
export function testIntake({ broker, declare, config }) {
  test('keeps order, classifies each message alone, and sets bad ones aside without quoting them in the log', async () => {
    const bad = [
      [`secret words "to": "${person(7)}"`, 'not JSON'],
      ['[]', 'Write an object'],
      [request(1, { to: '+4477' }), 'to is too short'],
      [request(1, { from: 'desk' }), 'not a number of tenant acme'],
      [request(1, { tenant: 'bank' }), 'tenant is not'],
      [request(1, { idempotencyKey: 'mine' }), 'already used'],
      [request(1, { expiresAt: '2001-01-01T00:00:00Z' }), 'in the past'],
    ];
    const keyed = request(2, { idempotencyKey: 'mine' });
    const parts = range(150).flatMap((index) => [
      request(1, { content: text(`${index}`) }),
      ...(bad[index]?.slice(0, 1) ?? []),
    ]);
    await (await declare('mixed')).publish([keyed, keyed, request(3), request(3), ...parts]);
    const rig = await startRig({
      tenants: { acme: { repliesPerInbound: 200 } },
      numbers: { shop: { pair: { burst: 200 } } },
    });
    await rig.sender.recordInbound({ number: 'shop', from: person(1) });
    Object.assign(rig.config, config({ mixed: 'acme' }));
    await rig.restart();

    await expect.poll(() => rig.mock.accepted.length).toBe(153);
    expect(rig.mock.accepted.flatMap(({ body }) => body.text?.body ?? [])).toEqual(range(150).map(String));
    expect(await rig.all({ lane: 'interactive' })).toHaveLength(150);
    expect(await recipientsOf(rig, { lane: 'bulk' })).toEqual([2, 3, 3].map(person));
    await expect
      .poll(() => queuesOf(rig))
      .toMatchObject([{ broker, ready: 0, unacknowledged: 0, rejected: bad.length }]);

    const causes = bad.map(([, cause]) => ({ broker, cause: expect.stringContaining(cause) }));
    expect(rig.logs.filter(({ message }) => message === 'a delivery was rejected')).toMatchObject(causes);
    expect(JSON.stringify(rig.logs)).not.toMatch(/secret words|\+4477\b|guest/);
    const first = (await rig.http('GET', '/v1/rejected?limit=4')).body;
    const rest = await rig.sender.listRejected({ cursor: first.next });
    expect([...first.data, ...rest.data].reverse()).toMatchObject(
      bad.map(([body], index) => ({ ...causes[index], body: bodyOf(body) })),
    );
    expect(rest.next).toBeNull();
    expect((await rig.http('GET', '/v1/rejected', undefined, ACME_KEY)).status).toBe(403);
  });

  test('stops for a full tenant, holds nothing meanwhile, and lets another queue pass', async () => {
    const [bulk, codes] = [await declare('full'), await declare('codes')];
    await bulk.publish(range(100).map((index) => request(index, { sendAt: '2099-01-01T00:00:00Z' })));
    const rig = await startRig({ ...config({ full: 'acme', codes: 'bank' }), tenants: { acme: { maxQueued: 5 } } });
    const full = async () => (await queuesOf(rig)).find(({ tenant }) => tenant === 'acme');
    await expect.poll(full).toMatchObject({ connected: true, paused: true, ready: 95, unacknowledged: 0 });
    await codes.publish([request(500, { content: template('login_code') })]);
    await expect.poll(() => rig.all({ tenant: 'bank' })).toMatchObject([{ lane: 'critical', state: 'accepted' }]);

    // The queues that count deliveries allow only one, so a message that was given back would be missing.
    for (const maxQueued of [5, 6, 7, 30, 1000]) {
      await rig.reload({ tenants: { acme: { maxQueued } } });
      await expect
        .poll(() => recipientsOf(rig, { tenant: 'acme' }))
        .toEqual(range(Math.min(100, maxQueued)).map(person));
    }
    await expect.poll(full).toMatchObject({ paused: false, ready: 0, rejected: 0 });
  });

  test('loses and duplicates nothing when fairlane is killed in mid-run', async () => {
    const count = 1200;
    await (await declare('killed')).publish(range(count).map((index) => request(index)));
    const rig = await startRig();
    await rig.sender.stop();
    Object.assign(rig.config, config({ killed: 'acme' }));
    // The quota keeps the intake in step with the sending, so the kill finds deliveries in every stage.
    const daemon = await startDaemon({ ...rig.config, tenants: { ...rig.config.tenants, acme: { maxQueued: 300 } } });
    await expect.poll(() => rig.mock.accepted.length, { interval: 2 }).toBeGreaterThan(200);
    await daemon.signal('SIGKILL');
    expect(rig.mock.accepted.length).toBeLessThan(count - 300);
    await rig.start();
    await expectEachOnce(rig, count);
  });
}
