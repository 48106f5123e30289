// Makes a sample of a store that was killed with work in every state. Run it once for each release and database:
//   node make.mjs FOLDER_OF_THE_BUILT_RELEASE EMPTY_STORE > sample.json
// Then gzip the SQLite file (after `PRAGMA wal_checkpoint`), or the output of `pg_dump --inserts --no-owner`
// without the lines that start with a backslash.
import { createHmac } from 'node:crypto';
import { writeSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const [release, store] = process.argv.slice(2);
const { start } = await import(`${release}/dist/src/index.js`);
const person = (index) => `+4477009${String(index).padStart(5, '0')}`;
const text = (body) => ({ type: 'text', text: { body } });
const expiresAt = '2099-06-01T00:00:00Z';

const requests = [];
const provider = createServer(async (request, response) => {
  if (request.method !== 'POST' || request.url === '/events') return response.writeHead(503).end();
  const body = await json(request);
  const id = `wamid.${requests.push(body)}`;
  const tries = requests.filter(({ to }) => to === body.to).length;
  if (body.text?.body === 'in flight') return;
  const code = body.to === person(3) && (tries === 1 ? 131000 : 131026);
  response
    .writeHead(code ? 400 : 200)
    .end(JSON.stringify(code ? { error: { code, message: 'No.' } } : { messages: [{ id }] }));
});
await new Promise((resolve) => provider.listen(0, '127.0.0.1', resolve));
const origin = `http://127.0.0.1:${provider.address().port}`;

const sender = await start({
  store,
  logLevel: 'silent',
  lanes: { bulk: { retry: { first: '100ms' } } },
  apps: { main: { appSecret: 'app-secret-for-tests', verifyToken: 'verify-me' } },
  accounts: { main: { token: 'token-main', baseUrl: `${origin}/v25.0` } },
  numbers: { shop: { account: 'main', phoneNumberId: '200000000000001', tenants: ['acme'], rate: 10 } },
  tenants: { acme: { events: { url: `${origin}/events`, secret: `whsec_${btoa('event-secret-for-tests-0')}` } } },
});
const send = (index, content, more) =>
  sender.send({ tenant: 'acme', from: 'shop', to: person(index), content, expiresAt, ...more });

await send(1, text('Grüße 📦'), { idempotencyKey: 'order-7', metadata: { order: 7 } });
for (const index of [2, 3, 4]) await send(index, text('Hello'));
await send(5, text('in flight'));
await send(5, text('behind it'));
await send(
  6,
  { type: 'template', template: { name: 'offer', language: { code: 'en_GB' } } },
  { sendAt: '2099-01-01T00:00:00Z' },
);
await sender.addOptOuts({ from: 'shop', contacts: [person(119)] });
await sleep(2500);

const { biz_opaque_callback_data } = requests[0];
const statuses = [
  {
    id: 'wamid.1',
    status: 'read',
    timestamp: '1798880400',
    recipient_id: person(1).slice(1),
    biz_opaque_callback_data,
  },
];
const value = { metadata: { phone_number_id: '200000000000001' }, statuses };
const body = Buffer.from(
  JSON.stringify({ entry: [{ id: '100000000000001', changes: [{ field: 'messages', value }] }] }),
);
const signature = `sha256=${createHmac('sha256', 'app-secret-for-tests').update(body).digest('hex')}`;
await sender.receiveWebhook({ app: 'main', body, signature });

const { id } = await sender.createCampaign({
  tenant: 'acme',
  name: 'Spring',
  from: 'shop',
  content: text('Hello {{name}}'),
  expiresAt,
});
await sender.addRecipients(
  id,
  `phone,name\n${Array.from({ length: 20 }, (_, row) => `${person(100 + row)},Row ${row}\n`).join('')}`,
);
await sender.startCampaign(id);
await sleep(600);
await sender.pauseCampaign(id);
await sleep(500);

const { data: messages } = await sender.listMessages({ limit: 500 });
const { total, counts, state } = await sender.getCampaign(id);
writeSync(1, JSON.stringify({ messages, campaign: { id, total, counts, state }, requests }));
process.kill(process.pid, 'SIGKILL');
