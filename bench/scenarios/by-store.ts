import { setTimeout as sleep } from 'node:timers/promises';
import type { HttpApi } from '../harness/api.js';
import { type Daemon, startDaemon } from '../harness/fairlane.js';
import { reportSpeed, speedOf } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { startReceiver, tenantsPostingTo } from '../harness/receiver.js';
import { labelled, type Scenario } from '../harness/scenario.js';
import type { Scope } from '../harness/scope.js';
import { startDistantPostgres, startPostgres } from '../harness/servers.js';
import { perSecond } from '../harness/statistics.js';
import { elapsedMs, inParallel } from '../harness/time.js';
import { bulkMessage, numberName, phoneNumberId, recipient, tenantName } from '../harness/traffic.js';
import { prepareReplies, reportWaits, waitsMsDuring } from '../harness/waits.js';
import { inboundWebhook, signed } from '../harness/webhooks.js';

// The same work on each store, to show where round trips add up.

const STORES: [label: string, start: (scope: Scope) => Promise<string | undefined>][] = [
  ['SQLite', async () => undefined],
  ['PostgreSQL', startPostgres],
  ['2 ms away', startDistantPostgres],
];

export const lifeByStore: Scenario = {
  about: 'The whole life of 20,000 messages on each store, from 20 tenants and from 500, who all send at once',
  async run({ scope, scale, report }) {
    const count = scale(20_000, 500);
    for (const [label, startStore] of STORES) {
      for (const numbers of [20, scale(500, 50)]) {
        await scope.within(async (scope) => {
          const [provider, receiver] = await Promise.all([startCounter(scope), startReceiver(scope)]);
          const [store, tenants] = [await startStore(scope), tenantsPostingTo(receiver.url, numbers)];
          const fairlane = await startDaemon(scope, { provider, numbers, tenants, ...(store && { store }) });
          await provider.call('postStatusesTo', fairlane.url);
          const speed = await speedOf(fairlane, count, async () => {
            await fairlane.run('batches', { count, numbers });
            await receiver.untilEventsOf(count);
          });
          await checkSentOnce(provider, count);
          await provider.signal('SIGKILL');
          reportSpeed(labelled(report, `${label}, ${numbers} tenants`), 'messages', speed);
        });
      }
    }
  },
};

export const customersByStore: Scenario = {
  about: 'Customers’ messages on each store: a rush over 64 connections, and what replies wait beside 50 a second',
  async run({ scope, scale, report }) {
    const [rush, steady] = [scale(5000, 100), scale(400, 50)];
    for (const [label, startStore] of STORES) {
      await scope.within(async (scope) => {
        const [provider, receiver] = await Promise.all([startCounter(scope), startReceiver(scope)]);
        const events = tenantsPostingTo(receiver.url, 1)[tenantName(0)]?.events;
        const tenants = {
          [tenantName(0)]: { events: { ...events, types: ['inbound'] }, repliesPerInbound: 1_000_000 },
        };
        const store = await startStore(scope);
        const fairlane = await startDaemon(scope, { provider, numbers: 1, tenants, ...(store && { store }) });
        const own = labelled(report, label);
        await prepareReplies({ scale }, fairlane);
        const speed = await speedOf(fairlane, rush, async () => {
          await inParallel(64, rush, (index) => customerWrites(fairlane, index));
          await receiver.untilEventsOf(0, rush);
        });
        reportSpeed(own, 'customers’ messages', speed);
        const writing = writeSteadily(fairlane, rush, steady);
        reportWaits(own, await waitsMsDuring(writing, { fairlane, provider, perSecond: 20 }), { p50: 15 });
      });
    }
  },
};

type Scheduled = { id: string; to: string };

/** Each is about one of the second tenant's scheduled messages. */
const CALLS: Record<string, (api: HttpApi, message: Scheduled) => Promise<unknown>> = {
  'a message': (api, { id }) => api.getMessage(id),
  'a list by recipient': (api, { to }) => api.listMessages({ tenant: CALLER.tenant, to }),
  'a conversation': (api, { to }) => api.getConversation({ ...CALLER, to }),
  'a takeover': (api, { to }) => api.takeover({ ...CALLER, to }),
  'a cancellation': (api, { id }) => api.post(`/v1/messages/${id}/cancel`, '{}'),
  'an opt-out': (api, { to }) => api.post('/v1/opt-outs', JSON.stringify({ from: CALLER.from, contacts: [to] })),
  'an attachment': (api) => api.uploadMedia({ tenant: CALLER.tenant, contentType: 'application/pdf', body: INVOICE }),
};
const CALLER = { tenant: tenantName(1), from: numberName(1) };
const INVOICE = Buffer.alloc(20_000, 'invoice');

export const callsByStore: Scenario = {
  about:
    'Calls about one message each, from 64 clients on each store, and what another tenant’s replies wait meanwhile',
  async run({ scope, scale, report }) {
    const count = scale(2000, 200);
    const sendAt = new Date(Date.now() + 86_400_000).toISOString();
    for (const [label, startStore] of STORES) {
      await scope.within(async (scope) => {
        const [provider, store] = [await startCounter(scope), await startStore(scope)];
        const fairlane = await startDaemon(scope, { provider, numbers: 2, ...(store && { store }) });
        await prepareReplies({ scale }, fairlane);
        const scheduled: Scheduled[] = [];
        await inParallel(64, count, async (index) => {
          scheduled.push(await fairlane.api.send({ ...bulkMessage(index, 1), ...CALLER, sendAt }));
        });
        const own = labelled(report, label);
        const callAll = async (): Promise<void> => {
          for (const [name, call] of Object.entries(CALLS)) {
            const ms = await elapsedMs(() =>
              inParallel(64, count, (at) => call(fairlane.api, scheduled[at] as Scheduled)),
            );
            own(name, perSecond(count, ms), '/s');
          }
        };
        reportWaits(own, await waitsMsDuring(callAll(), { fairlane, provider }), { p99: 100 });
      });
    }
  },
};

function customerWrites({ api }: Daemon, index: number): Promise<void> {
  return api.receiveWebhook(signed(inboundWebhook(phoneNumberId(0), recipient(index), index)));
}

/** None waits for the one before. */
async function writeSteadily(fairlane: Daemon, first: number, count: number): Promise<void> {
  const after = (_: unknown, index: number) => sleep(20 * index).then(() => customerWrites(fairlane, first + index));
  await Promise.all(Array.from({ length: count }, after));
}
