import { createHmac } from 'node:crypto';
import { appendFileSync, rmSync } from 'node:fs';
import { setImmediate as tick } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import { open } from '../../src/entry/embedded/start.js';
import { parseDuration } from '../../src/schema/duration.js';
import { serveStore } from '../../src/service/queries/serve.js';
import { Service } from '../../src/service/service.js';
import { raw } from '../../src/store/sql.js';
import { openSqlite } from '../../src/store/sqlite/open.js';
import { markWritten } from '../../src/transport/journal.js';
import { readReply } from '../../src/whatsapp/reply.js';
import { APP_SECRET, baseConfig, merge, recordingLogger, shortcuts, WABA_ID } from './rig.js';
import { scriptedProvider } from './scripted-provider.js';
import { emptyStore } from './store.js';
import { USED_THREADS } from './used-threads.js';

const FAKED = ['Date', 'performance', 'setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'];

/**
 * The real service, scheduler and SQLite store on a controlled clock. Only the threads and the sockets are left out.
 *
 * `world.answer = (request) => …` scripts the provider. It returns nothing to accept, `{ error: code, status?, headers? }`,
 * `'refuse'` (no connection), `'stall'` (never written, and never ends), `'cut'` (taken, but the reply is lost), `'hang'` or `'html502'`.
 */
export async function startWorld(
  changes = {},
  { latencyMs = 50, now = '2030-01-07T12:00:00Z', wrapDatabase = (db) => db, provider } = {},
) {
  const store = await emptyStore();
  vi.useRealTimers().useFakeTimers({ now: new Date(now), toFake: FAKED });
  let activity = 0;
  let life = { db: undefined, isOver: false };
  const { logs, logger } = recordingLogger();

  const world = {
    config: merge({ ...baseConfig(store, 'http://127.0.0.1:1/v25.0'), listen: undefined }, changes),
    logs,
    /** Every request that was written, and those of them that the provider took. */
    requests: [],
    accepted: [],
    answer: () => undefined,
    /** Reads the store directly, between transactions. */
    sql: (statement) => life.db.tuples(raw(statement)),
    /** Whether the provider answers calls other than sends. */
    reachable: true,
    /** Each write to the inbox waits for this, and fails with it. */
    inboxDisk: undefined,
    /** The script for `scriptedProvider`. */
    provider,
    service: undefined,
    sender: undefined,

    async start() {
      life = { db: undefined, isOver: false };
      world.service = await Service.start(
        world.config,
        { logger },
        {
          connectStore,
          openTransport,
          inboxFile,
          openReaders: USED_THREADS.openReaders,
          healthCheck: async () => world.reachable,
          askProvider: scriptedProvider(() => world.provider),
        },
      );
      world.sender = await open(world.service);
      await settle();
    },
    async stop() {
      await world.until(world.sender.stop());
      life.isOver = true;
    },
    /** Like `kill -9`: whatever is not committed is lost. It also cancels the test's own timers. */
    async crash() {
      life.isOver = true;
      await world.service?.importer.readers.close();
      await life.db.close();
      await settle();
      // A new clock with no timers on it, wound on to the same moment.
      const [elapsedMs, nowMs] = [performance.now(), Date.now()];
      vi.useRealTimers()
        .useFakeTimers({ now: nowMs - elapsedMs, toFake: FAKED })
        .advanceTimersByTime(elapsedMs);
    },
    /** Moves the clock, letting everything that falls due finish before it moves on. */
    async advance(duration) {
      const ms = typeof duration === 'string' ? parseDuration(duration) : duration;
      await world.until(new Promise((resolve) => setTimeout(resolve, ms)));
    },
    /** Moves the clock until the promise settles. */
    async until(promise) {
      let isSettled = false;
      const watched = promise.finally(() => {
        isSettled = true;
      });
      watched.catch(() => {});
      for (await settle(); !isSettled; await settle()) vi.advanceTimersToNextTimer();
      return watched;
    },
    /** Posts one signed change, such as `{ statuses: [...] }`, about a number. `time` is the entry's, in seconds. */
    webhook(value, { number = 'shop', field = 'messages', time } = {}) {
      const metadata = { phone_number_id: world.config.numbers[number].phoneNumberId };
      const change = {
        field,
        value: field === 'messages' || field === 'user_preferences' ? { metadata, ...value } : value,
      };
      const body = Buffer.from(JSON.stringify({ entry: [{ id: WABA_ID, time, changes: [change] }] }));
      const signature = `sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}`;
      return world.sender.receiveWebhook({ app: 'main', body, signature });
    },
    /** Of one accepted request, or of several in one webhook. */
    postStatus(accepted, status, code) {
      const requests = [accepted].flat();
      const statuses = requests.map(({ wamid, to, body }) => ({
        id: wamid,
        status,
        timestamp: String(Math.floor(Date.now() / 1000)),
        recipient_id: to.slice(1),
        biz_opaque_callback_data: body.biz_opaque_callback_data,
        errors: code && [{ code, title: 'Failed' }],
      }));
      return world.webhook({ statuses }, { number: requests[0].number });
    },
  };
  Object.assign(world, shortcuts(world));

  /** Waits until a few turns of the event loop pass with no message between the parts. */
  async function settle() {
    for (let quiet = 0; quiet < 4; ) {
      const seen = activity;
      await tick();
      quiet = seen === activity ? quiet + 1 : 0;
    }
  }

  function connectStore({ location, node }, receive) {
    const own = life;
    const pass = (deliver) => (message) => {
      const copy = structuredClone(message);
      activity += 1;
      setImmediate(() => {
        activity += 1;
        if (!own.isOver) deliver(copy);
      });
    };
    const opening = (async () => {
      own.db = await openSqlite(location);
      // A crash here is not a power cut, so no commit need wait for the disk.
      await own.db.run(raw('PRAGMA synchronous = OFF'));
      return wrapDatabase(own.db);
    })();
    return { send: pass(serveStore(opening, node, pass(receive))), end: async () => {} };
  }

  /** Writes at once, since the clock would move on while the disk was busy. */
  function inboxFile(path) {
    return {
      async append(text) {
        await world.inboxDisk?.();
        appendFileSync(path, text);
      },
      close: async () => world.inboxDisk?.().catch(() => {}),
      remove: async () => rmSync(path, { force: true }),
    };
  }

  function openTransport(_threads, listener) {
    const own = life;
    const send = (outgoing, timeoutMs, journal) => {
      const phoneNumberId = outgoing.route.path.split('/')[2];
      const number = numberWithId(phoneNumberId);
      const token = outgoing.route.headers[1].slice('Bearer '.length);
      const request = {
        atMs: performance.now(),
        number,
        to: outgoing.to,
        token,
        path: outgoing.route.path,
        body: JSON.parse(outgoing.body),
      };
      const end = (afterMs, outcome) => setTimeout(() => listener.ended(outgoing, outcome), afterMs);
      const action = world.answer(request);
      if (action === 'refuse') return end(1, { kind: 'unsent', error: { code: null, message: 'refused' } });

      if (action === 'stall') return;
      if (journal !== undefined) markWritten(journal, outgoing.cell);
      world.requests.push(request);
      listener.written(outgoing);
      if (action === undefined || action === 'cut') request.wamid = `wamid.${world.accepted.push(request)}`;
      const lost = { kind: 'unknown', error: { code: null, message: 'no answer' } };
      if (action === 'cut' || action === 'hang') return end(action === 'cut' ? latencyMs : timeoutMs, lost);
      if (action === 'html502')
        return end(
          latencyMs,
          readReply(502, '<html>', () => undefined, outgoing.to),
        );
      const body = action ? { error: { code: action.error, message: 'No.' } } : { messages: [{ id: request.wamid }] };
      return end(
        latencyMs,
        readReply(
          action ? (action.status ?? 400) : 200,
          JSON.stringify(body),
          (name) => action?.headers?.[name],
          outgoing.to,
        ),
      );
    };
    return {
      ready: async () => {},
      close: async () => {},
      keepWarm() {},
      send(batch, { timeoutMs, journal }) {
        activity += 1;
        if (!own.isOver) for (const outgoing of batch) send(outgoing, timeoutMs, journal);
      },
    };
  }

  const numberWithId = (id) =>
    Object.keys(world.config.numbers).find((name) => world.config.numbers[name].phoneNumberId === id);

  onTestFinished(async () => {
    if (!life.isOver) await world.crash();
    vi.useRealTimers();
  });
  await world.start();
  return world;
}

/** The most of these requests that any one second holds. */
export function busiestSecond(requests) {
  let first = 0;
  return requests.reduce((most, { atMs }, last) => {
    while (requests[first].atMs <= atMs - 1000) first += 1;
    return Math.max(most, last - first + 1);
  }, 0);
}
