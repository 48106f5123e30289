import { expect, test } from 'vitest';
import { draft, launch } from '../support/campaigns.js';
import { person, range } from '../support/rig.js';
import { startWorld } from '../support/world.js';

const SLOW = { numbers: { shop: { rate: 2 } } };

/** The waits by reason, in whole seconds, after checking that the exact ones add up. */
async function secondsWaited({ sender }, { id }) {
  const { waits, waitedMs, message } = await sender.explain(id);
  const queuedAt = [message.createdAt, ...message.attempts.map(({ endedAt }) => endedAt)];
  const real = message.attempts.map(({ startedAt }, index) => Date.parse(startedAt) - Date.parse(queuedAt[index]));
  if (message.state === 'queued') real.push(Date.now() - Date.parse(queuedAt.at(-1)));
  expect(waitedMs).toBe(real.reduce((sum, ms) => sum + ms, 0));
  expect(waits.reduce((sum, { ms }) => sum + ms, 0)).toBe(waitedMs);
  return Object.fromEntries(
    waits.filter(({ ms }) => ms >= 500).map(({ reason, ms }) => [reason, Math.round(ms / 1000)]),
  );
}
const about = (seconds) => expect.toSatisfy((value) => Math.abs(value - seconds) <= 1);

test('a reply that overtakes a backlog says why', async () => {
  const world = await startWorld({ numbers: { shop: { rate: 20 } } });
  await world.sendMany(40);
  await world.advance('500ms');
  await world.sender.recordInbound({ number: 'shop', from: person(1) });
  const reply = await world.send();
  await world.advance('100ms');
  expect(await world.sender.explain(reply.id)).toMatchObject({
    content: { text: { body: 'Hello' } },
    summary: 'The provider accepted it. It did not have to wait.',
    whyLane: expect.stringMatching(/interactive lane because it answers a customer/),
    whySlot: expect.stringMatching(/most urgent/),
    waits: [],
    timeline: [{ event: 'queued' }, { event: 'sending' }, { event: 'accepted' }],
  });
});

test('a wait for the rate is shown while it lasts, and explained after a restart, from a few rows', async () => {
  const world = await startWorld(SLOW);
  const last = (await world.sendMany(20)).at(-1);
  await world.advance('4s');
  expect((await world.get(last)).waiting).toEqual({ reason: 'number_rate', until: null });
  expect((await world.all({ state: 'queued' }))[0].waiting.reason).toBe('number_rate');
  expect(await secondsWaited(world, last)).toEqual({ number_rate: 4 });
  await world.advance('12s');
  await world.stop();
  await world.start();
  expect(await secondsWaited(world, last)).toEqual({ number_rate: about(9) });
  expect(await world.sql('SELECT reason FROM causes ORDER BY at')).toEqual([['number_rate'], ['']]);
});

test.each(['stop', 'crash'])('the time after a %s is not blamed on the rate', async (end) => {
  const world = await startWorld(SLOW);
  const last = (await world.sendMany(20)).at(-1);
  const later = await world.send({ sendAt: new Date(Date.now() + 30_000).toISOString(), tenant: 'bank' });
  await world.advance('4300ms');
  await world[end]();
  await world.advance('10m');
  await world.start();
  await world.advance('10s');
  expect(await secondsWaited(world, last)).toMatchObject({ stopped: about(600), number_rate: about(11) });
  expect(await secondsWaited(world, later)).toMatchObject({ scheduled: 30, stopped: about(574) });
});

test('a hold shows in the reply to a send, and in the explanation', async () => {
  const world = await startWorld();
  world.answer = () => ({ error: 190, status: 401 });
  await world.send();
  await world.advance('200ms');
  const held = await world.send({ tenant: 'bank' });
  expect(held.waiting).toEqual({ reason: 'held', until: null });
  expect((await world.send({ tenant: 'bank', from: 'desk' })).waiting.reason).toBe('turn');
  await world.advance('8s');
  const { waits } = await world.sender.explain(held.id);
  expect(waits).toEqual([expect.objectContaining({ reason: 'held', text: expect.stringContaining('a hold') })]);
});

test('a slow provider makes messages wait for slots, and a retry for its backoff', async () => {
  const world = await startWorld({ slots: 1 }, { latencyMs: 3000 });
  world.answer = () => (world.requests.length === 1 ? { error: 131000, status: 500 } : undefined);
  await world.send();
  await world.advance('10ms');
  const second = await world.send({ to: person(2) });
  expect(second.waiting.reason).toBe('slots');
  await world.advance('7s');
  expect((await world.get(second)).waiting).toEqual({ reason: 'backoff', until: expect.any(String) });
  await world.advance('20s');
  expect(await secondsWaited(world, second)).toEqual({ slots: 3, backoff: expect.any(Number) });
});

test('a campaign’s row waits as a draft, for the rate and through a pause, and shows its own content', async () => {
  const world = await startWorld(SLOW);
  const id = await draft(world, 10);
  const [last] = await world.all({ campaign: id });
  await world.advance('20s');
  expect(await secondsWaited(world, last)).toEqual({ scheduled: 20 });
  await world.sender.startCampaign(id);
  await world.advance('2s');
  await world.sender.pauseCampaign(id);
  await world.advance('30s');
  expect((await world.get(last)).waiting.reason).toBe('paused');
  await world.sender.resumeCampaign(id);
  await world.advance('6s');
  expect(await secondsWaited(world, last)).toEqual({ scheduled: 20, paused: 30, number_rate: about(4) });
  expect(JSON.stringify((await world.sender.explain(last.id)).content)).toContain('Name 9');
});

test('a campaign behind the daily limit says until when', async () => {
  const world = await startWorld({ accounts: { main: { dailyRecipients: 2, dailyReserve: 0 } } });
  const id = await launch(world, 5);
  await world.advance('5s');
  const [last] = await world.all({ campaign: id });
  expect(last.waiting).toEqual({ reason: 'daily_limit', until: expect.any(String) });
  expect(await secondsWaited(world, last)).toEqual({ daily_limit: 5 });
  expect((await world.sender.status()).lanes.bulk).toMatchObject({ held: 3, ready: 0, waitingFor: 'daily_limit' });
});

test('a cancelled campaign’s row stops waiting when it is cancelled', async () => {
  const world = await startWorld(SLOW);
  const id = await launch(world, 20);
  const [last] = await world.all({ campaign: id });
  await world.advance('2s');
  await world.sender.cancelCampaign(id);
  const atOnce = await world.sender.explain(last.id);
  expect(atOnce).toMatchObject({ waitedMs: 2000, summary: expect.stringContaining('because it was cancelled') });
  await world.advance('10s');
  expect(await world.sender.explain(last.id)).toMatchObject({ waitedMs: 2000, timeline: atOnce.timeline });
});

test('causes go once no message that is kept can need them', async () => {
  const world = await startWorld(SLOW);
  await world.sendMany(6);
  await world.advance('8s');
  await world.stop();
  for (const _ of range(3)) await world.advance('500h');
  await world.start();
  await world.advance('1s');
  expect(await world.sql('SELECT * FROM causes')).toEqual([]);
});
