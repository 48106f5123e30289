import { expect, test } from 'vitest';
import { POSTGRES, SQLITE } from '../../src/store/migrations/dialect.js';
import { format1 } from '../../src/store/migrations/format-1.js';
import { EVENT_SECRET, range, startReceiver, startRig } from '../support/rig.js';
import { emptyStore } from '../support/store.js';
import { sql } from '../support/tables.js';

test('events and forwards that format 1 left pending keep their bodies and their ids', async () => {
  const [tenant, helpdesk] = [await startReceiver(), await startReceiver()];
  const store = await emptyStore({ bare: true });
  const dialect = store.startsWith('postgres') ? POSTGRES : SQLITE;
  const bodyOf = (type, data) => JSON.stringify({ type, timestamp: '2030-01-07T12:00:00.000Z', data });
  const events = [
    bodyOf('inbound', { text: 'Grüße' }),
    bodyOf('message.read', { lane: 'bulk' }),
    bodyOf('message.sent', {}),
  ];
  const forward = '{"entry":[{"changes":[{"value":{"statuses":[]}}]}]}';
  // More than one commit of the migration copies.
  const posts = [
    [['tenant', 'acme'], events[0]],
    ...range(10_010).map(() => [['tenant', 'bank'], events[1]]),
    ...events.slice(1).map((body) => [['tenant', 'acme'], body]),
    [['forward', 'main', helpdesk.url], forward],
  ];
  const nowMs = Date.now();
  const rows = posts.map(
    ([to, body], index) => `(${index + 1}, '${JSON.stringify(to)}', ${nowMs}, 2, ${nowMs}, NULL, '${body}')`,
  );
  const statements = `${format1(dialect)} ${['messages', 'streams', 'campaigns', 'outbox'].map(dialect.sequence).join('')}
    CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    INSERT INTO meta VALUES ('format', '1'), ('installation', '0123456789');
    INSERT INTO outbox VALUES ${rows}`;
  for (const statement of statements.split(';')) await sql(store, statement);

  const rig = await startRig({
    store,
    apps: { main: { forward: [{ url: helpdesk.url }] } },
    tenants: { acme: { events: { url: tenant.url, secret: EVENT_SECRET } } },
  });
  await expect
    .poll(() => tenant.posts.map(({ headers, raw }) => [headers['webhook-id'], raw]).sort())
    .toEqual(['00000001', '000007q4', '000007q5'].map((id, index) => [`evt_${id}0123456789`, events[index]]));
  await expect.poll(() => helpdesk.posts).toMatchObject([{ raw: forward }]);
  expect((await rig.sender.status()).destinations).toContainEqual(
    expect.objectContaining({ name: 'bank', backlog: 10_010 }),
  );
  expect((await rig.sender.listEvents({ tenant: 'acme', types: 'message.read' })).data).toMatchObject([
    JSON.parse(events[1]),
  ]);
});
