import { createHmac } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { positionAt } from '../../src/core/events.js';
import { SQLITE } from '../../src/store/migrations/dialect.js';
import { migrate } from '../../src/store/migrations/migrate.js';
import { openDatabase } from '../../src/store/open-database.js';
import { reaches } from '../support/campaigns.js';
import { query } from '../support/postgres.js';
import {
  ACME_KEY,
  APP_SECRET,
  EVENT_SECRET,
  person,
  SHOP_ID,
  startReceiver,
  startRig,
  text,
  WABA_ID,
} from '../support/rig.js';
import { emptyStore, onPostgres } from '../support/store.js';
import { dump, sql } from '../support/tables.js';

// Each sample is a store as its release left it at a kill -9, with what that release showed of it. See samples/make.mjs.
const RELEASED_FORMATS = [1, 2];
const sampleFile = (format, ending) =>
  readFileSync(new URL(`samples/killed-${format}.${onPostgres ? 'postgres' : 'sqlite'}.${ending}`, import.meta.url));

async function copyOfSample(format) {
  const store = await emptyStore({ bare: true });
  const contents = gunzipSync(sampleFile(format, 'gz'));
  if (onPostgres) await query(store, contents.toString());
  else writeFileSync(store, contents);
  return store;
}

/** An event is given up after three days, and the samples are older. */
async function makeEventsRecent(store, format, ageMs) {
  if (format === 1) return sql(store, `UPDATE outbox SET created_at = ${Date.now()}, due_at = 0`);
  const later = (column) => `${column} = ${column} + ${positionAt(ageMs)}`;
  await sql(store, `UPDATE events SET ${later('position')}, at = at + ${ageMs}`);
  await sql(store, `UPDATE event_feeds SET ${later('head')}, ${later('settled')}`);
  await sql(store, `UPDATE event_retries SET ${later('position')}, since = since + ${ageMs}, due_at = 0`);
}

async function layoutOf(store) {
  await (await openDatabase(store)).close();
  if (!onPostgres) return sql(store, 'SELECT name, sql FROM sqlite_schema ORDER BY name');
  return sql(
    store,
    `SELECT indexdef AS part FROM pg_indexes WHERE schemaname = 'public' UNION ALL
      SELECT concat_ws(' ', table_name, column_name, data_type, collation_name) FROM information_schema.columns
      WHERE table_schema = 'public' ORDER BY 1`,
  );
}

function postStatus({ sender }, status) {
  const value = { metadata: { phone_number_id: SHOP_ID }, statuses: [{ timestamp: '1798880400', ...status }] };
  const body = Buffer.from(JSON.stringify({ entry: [{ id: WABA_ID, changes: [{ field: 'messages', value }] }] }));
  const signature = `sha256=${createHmac('sha256', APP_SECRET).update(body).digest('hex')}`;
  return sender.receiveWebhook({ app: 'main', body, signature });
}

test.each(RELEASED_FORMATS)('a store of format %d gets the tables and indexes of a new one', async (format) => {
  expect(await layoutOf(await copyOfSample(format))).toEqual(await layoutOf(await emptyStore({ bare: true })));
});

test('a status that format 1 had set aside keeps its content', async () => {
  const store = await copyOfSample(1);
  const status = { kind: 'status', providerId: 'wamid.","news":{' };
  await sql(store, `INSERT INTO early_statuses VALUES (1, 1, '${JSON.stringify({ number: 'shop', news: status })}')`);
  await (await openDatabase(store)).close();
  const [{ body }] = await sql(store, 'SELECT body FROM early_statuses');
  expect(JSON.parse(body)).toEqual({ number: 'shop', update: status });
});

test.each(RELEASED_FORMATS)('a killed store of format %d opens whole, and its work goes on', async (format) => {
  const store = await copyOfSample(format);
  const shown = JSON.parse(sampleFile(format, 'json'));
  await makeEventsRecent(store, format, Date.now() - Date.parse(shown.messages[0].createdAt));
  const receiver = await startReceiver();
  const rig = await startRig({
    store,
    retention: '3650d',
    tenants: { acme: { key: ACME_KEY, events: { url: receiver.url, secret: EVENT_SECRET } } },
  });
  const shownTo = (index) => shown.messages.findLast(({ to }) => to === person(index));

  const atRest = ({ to }) => to !== person(5);
  expect((await rig.all()).filter(atRest)).toMatchObject(shown.messages.filter(atRest));
  expect(await rig.sender.getCampaign(shown.campaign.id)).toMatchObject(shown.campaign);
  expect(await rig.all({ state: 'failed' })).toMatchObject([
    { to: person(3), attempts: [{ outcome: 'deferred' }, { outcome: 'rejected' }] },
  ]);
  const optOuts = await rig.http('GET', '/v1/opt-outs?from=shop', undefined, ACME_KEY);
  expect(optOuts.body.data).toMatchObject([{ contact: person(119) }]);
  const repeat = {
    content: text('Grüße 📦'),
    idempotencyKey: 'order-7',
    metadata: { order: 7 },
    expiresAt: '2099-06-01T00:00:00Z',
  };
  expect(await rig.send(repeat)).toMatchObject({ id: shownTo(1).id, state: 'read' });

  // Statuses for what was sent before the upgrade: by callback data, by provider id alone, and for the one in flight.
  await rig.until(shownTo(5), 'unknown');
  const markOf = (index) => shown.requests.find(({ to }) => to === person(index)).biz_opaque_callback_data;
  await postStatus(rig, { id: shownTo(2).providerId, status: 'delivered', biz_opaque_callback_data: markOf(2) });
  await postStatus(rig, { id: shownTo(4).providerId, status: 'delivered' });
  await postStatus(rig, { id: 'wamid.late', status: 'delivered', biz_opaque_callback_data: markOf(5) });
  for (const index of [2, 4, 5]) await rig.until(shownTo(index), 'delivered');

  await rig.sender.resumeCampaign(shown.campaign.id);
  expect((await reaches(rig, shown.campaign.id, 'finished')).counts).toMatchObject({ accepted: 19, skipped: 1 });
  await expect.poll(() => rig.all({ state: 'queued' })).toMatchObject([{ to: person(6) }]);
  await expect.poll(() => rig.mock.requests.length).toBe(1 + 19 - shown.campaign.counts.accepted);
  const pending = () =>
    receiver.posts.filter(({ body }) => body.data.id === shownTo(1).id).map(({ body }) => body.type);
  await expect.poll(() => pending().sort()).toEqual(['message.accepted', 'message.read']);
});

if (!onPostgres)
  test('an upgrade that is cut off after any commit goes on, and shows its progress', async () => {
    const upgrade = async (store, commits, showProgress) => {
      const connection = new Sqlite(store);
      const commit = async (statements) => {
        if (commits-- === 0) throw new Error('killed');
        connection.transaction(() => connection.exec(statements))();
      };
      const value = async (statement) => connection.prepare(statement).pluck().get();
      await migrate({ dialect: SQLITE, commit, value }, showProgress).finally(() => connection.close());
    };
    const enlarged = async () => {
      const store = await copyOfSample(1);
      const columns =
        'stream, state, reason, due_at, line, place, provider_key, cost, lane_reason, created_at, send_at, expires_at, contact, NULL, details, history, content';
      await sql(
        store,
        `WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 800)
      INSERT INTO messages SELECT id + 100 * n, ${columns} FROM messages, copies`,
      );
      return store;
    };

    const [whole, cut, progress] = [await enlarged(), await enlarged(), []];
    await upgrade(whole, Infinity, (step) => progress.push(step));
    expect(progress.filter(({ table }) => table === 'messages_1')).toMatchObject([
      { copied: 20_000 },
      { copied: 27 * 801 },
    ]);
    // Two commits only find the place, so each try gets one commit further.
    let tries = 0;
    for (
      let commits = 2;
      !(await upgrade(cut, commits, undefined).then(
        () => true,
        () => false,
      ));
      commits = 3
    )
      tries += 1;
    expect(tries).toBeGreaterThan(3);
    expect(JSON.stringify(await dump(cut))).toBe(JSON.stringify(await dump(whole)));
  });
