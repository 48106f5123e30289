import { execFile } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import { Piscina } from 'piscina';
import { expect, onTestFinished, test, vi } from 'vitest';
import { start } from '../../src/index.js';
import { startMock } from '../../src/mock/index.js';
import { startDaemon } from '../support/daemon.js';
import {
  baseConfig,
  merge,
  person,
  range,
  startRigWithOwnThreads as startRig,
  template,
  text,
} from '../support/rig.js';
import { emptyStore, scratchFolder } from '../support/store.js';

async function mockForTest(options) {
  const mock = await startMock(options);
  onTestFinished(() => mock.stop());
  return mock;
}

test('a request that gets no answer is unknown, and one that could not be written is tried again', async () => {
  const rig = await startRig({ sendTimeout: '1s' });
  rig.mock.intercept(() => 'hang');
  await rig.until(await rig.send(), {
    state: 'unknown',
    attempts: [{ error: { message: 'no answer within 1000 ms' } }],
  });
  rig.mock.intercept();
  await rig.reload({ sendTimeout: '30s' });

  await rig.mock.goDown();
  const message = await rig.send();
  await expect.poll(async () => (await rig.get(message)).attempts[0]?.outcome).toBe('unsent');
  await rig.mock.comeBack();
  await rig.until(message, 'accepted');
  expect(rig.mock.requests).toHaveLength(2);
});

test('a lane may choose to send unknown messages again', async () => {
  const rig = await startRig({ lanes: { bulk: { onUnknown: 'resend', retry: { first: '10ms' } } } });
  rig.mock.intercept(() => (rig.mock.accepted.length === 0 ? 'cut' : undefined));
  await rig.until(await rig.send(), { state: 'accepted', attempts: [{ outcome: 'unknown' }, { outcome: 'accepted' }] });
});

test.each([
  ['throws', 'setImmediate(() => { throw new Error("broken"); })'],
  ['exits', 'process.exit(3)'],
  ['hangs', 'for (;;);'],
])('a sender thread that %s is replaced, and each of its sends is accounted for', async (_, sabotage) => {
  // The copy of the sender's entry point breaks when a request to person 13 has been written.
  const folder = scratchFolder();
  const entry = new URL('../../dist/workers/sender.js', import.meta.url);
  writeFileSync(
    join(folder, 'sender.mjs'),
    `import { subscribe } from 'node:diagnostics_channel';
     export { default } from '${entry}';
     subscribe('undici:request:bodySent', ({ request }) => { if (String(request.body).includes('${person(13)}')) { ${sabotage} } });`,
  );
  const { run } = Piscina.prototype;
  const spy = vi.spyOn(Piscina.prototype, 'run').mockImplementation(function (task) {
    return run.call(this, task, { filename: join(folder, 'sender.mjs') });
  });
  onTestFinished(() => spy.mockRestore());

  const rig = await startRig({ sendTimeout: '2s' }, { latencyMs: 30 });
  const messages = await rig.sendMany(100, {}, 0);
  await expect
    .poll(async () => (await rig.all()).filter(({ state }) => state === 'queued' || state === 'sending'), {
      timeout: 50_000,
    })
    .toEqual([]);
  const arrivals = rig.mock.requests.map(({ to }) => to);
  expect(new Set(arrivals).size).toBe(arrivals.length);
  const ends = await Promise.all(messages.map(rig.get));
  expect(ends[13].state).toBe('unknown');
  for (const { state, to } of ends)
    expect(state).toBeOneOf(arrivals.includes(to) ? ['accepted', 'unknown'] : ['unknown']);
  await rig.until(await rig.send({ to: person(500) }), 'accepted');
  expect(rig.logs).toContainEqual(expect.objectContaining({ message: 'a sender thread died, and has been replaced' }));
});

test('a store thread that dies is replaced', async () => {
  const posted = vi.spyOn(Worker.prototype, 'postMessage');
  onTestFinished(() => posted.mockRestore());

  const rig = await startRig({ numbers: { shop: { rate: 200 } } }, { latencyMs: 20 });
  await rig.sendMany(200);
  await expect.poll(() => rig.mock.requests.length).toBeGreaterThan(20);
  await posted.mock.contexts[posted.mock.calls.findIndex(([message]) => message?.[0]?.[1] === 'node')].terminate();
  const open = () => rig.all().then((all) => all.filter(({ state }) => state !== 'accepted' && state !== 'unknown'));
  await expect.poll(open).toEqual([]);
  const arrivals = rig.mock.requests.map(({ to }) => to);
  expect(new Set(arrivals).size).toBe(arrivals.length);
  await rig.until(await rig.send(), 'accepted');
});

test('the store is its owner’s alone, serves one process, and refuses a later format', async () => {
  const rig = await startRig({ store: join(scratchFolder(), 'new', 'fairlane.db') });
  await rig.until(await rig.send(), 'accepted');
  for (const suffix of ['', '-wal']) expect(statSync(rig.config.store + suffix).mode & 0o777).toBe(0o600);
  await expect(start(rig.config)).rejects.toThrow(/in use by another fairlane/);
  await expect(startDaemon(rig.config)).rejects.toThrow(/in use by another fairlane/);

  await rig.sender.stop();
  new Sqlite(rig.config.store).exec(`UPDATE meta SET value = '99' WHERE name = 'format'`).close();
  await expect(start(rig.config)).rejects.toThrow(/format 99.*Upgrade fairlane/);
});

test('stop() finishes the requests in flight, and refuses what comes after', async () => {
  const rig = await startRig({}, { latencyMs: 300 });
  const message = await rig.send();
  await expect.poll(() => rig.mock.requests).toHaveLength(1);
  await rig.sender.stop();
  await expect(rig.send()).rejects.toMatchObject({ code: 'unavailable' });
  await rig.start();
  expect((await rig.get(message)).state).toBe('accepted');
});

test('starting and stopping many times leaves no thread, timer, socket, file or handler', {
  timeout: 240_000,
}, async () => {
  const mock = await mockForTest();
  const config = { ...baseConfig(await emptyStore(), mock.baseUrl), logLevel: 'silent' };
  const rounds = Number(process.env.FAIRLANE_RESTARTS ?? 10);
  const program = `
    import { readdirSync } from 'node:fs';
    import { start } from '${new URL('../../dist/src/index.js', import.meta.url)}';
    const census = () => ({
      resources: process.getActiveResourcesInfo().filter((kind) => !/Pipe|Close/.test(kind)),
      threads: process.report.getReport().workers.length,
      files: readdirSync('/dev/fd').length,
      handlers: ['SIGINT', 'SIGTERM', 'SIGHUP', 'uncaughtException'].map((name) => process.listenerCount(name)),
    });
    const counts = [];
    for (let round = 0; round < ${rounds}; round++) {
      const sender = await start(${JSON.stringify(config)});
      await sender.send({ tenant: 'acme', from: 'shop', to: '${person(1)}', content: ${JSON.stringify(text())} });
      await sender.stop();
      await new Promise((resolve) => setTimeout(resolve, 20));
      await new Promise(setImmediate);
      counts.push(census());
    }
    console.log(JSON.stringify([counts[0], counts.at(-1)]));`;
  // The program must also end by itself.
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', program]);
  const [first, last] = JSON.parse(stdout);
  expect(last).toEqual({ resources: [], threads: 0, files: first.files, handlers: [0, 0, 0, 0] });
});

test('repeated kill -9 under load loses no acknowledged message, and sends none twice', {
  timeout: 180_000,
}, async () => {
  const mock = await mockForTest({ latencyMs: 20 });
  const config = merge(baseConfig(await emptyStore(), mock.baseUrl), { numbers: { shop: { rate: 2000 } } });
  const acknowledged = [];
  let next = 0;
  for (const round of range(4)) {
    const daemon = await startDaemon(config);
    const feed = async () => {
      for (const _ of range(400)) {
        const messages = range(3).map(() => ({
          tenant: 'acme',
          from: 'shop',
          to: person(next++),
          content: template(),
        }));
        acknowledged.push(...(await daemon.http('POST', '/v1/messages/batch', { messages })).body.data);
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
    };
    const feeding = Promise.allSettled(range(2).map(feed));
    const before = mock.requests.length;
    await expect.poll(() => mock.requests.length, { interval: 1 }).toBeGreaterThan(before + 50 + 37 * round);
    await daemon.signal('SIGKILL');
    await feeding;
  }

  const rig = await startRig(config);
  await expect
    .poll(async () => (await rig.all({ state: 'queued' })).length + (await rig.all({ state: 'sending' })).length)
    .toBe(0);
  const states = new Map((await rig.all()).map(({ to, state }) => [to, state]));
  const arrivals = new Set(mock.requests.map(({ to }) => to));
  expect(arrivals.size).toBe(mock.requests.length);
  for (const { to } of acknowledged)
    expect(states.get(to)).toBeOneOf(arrivals.has(to) ? ['accepted', 'unknown'] : ['unknown']);
  expect(acknowledged.length).toBeGreaterThan(300);
  // A sender thread can be killed between one request's mark and its first byte.
  expect(acknowledged.filter(({ to }) => !arrivals.has(to)).length).toBeLessThanOrEqual(4);
});
