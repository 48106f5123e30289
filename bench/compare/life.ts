import { httpApi } from '../harness/api.js';
import { startDaemon } from '../harness/fairlane.js';
import { type Speed, speedOf } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { startReceiver, tenantsPostingTo } from '../harness/receiver.js';
import { launch, type Usage } from '../harness/remote.js';
import type { Scope } from '../harness/scope.js';
import { sendBatches } from '../harness/traffic.js';
import type { Comparison, Contender } from './comparison.js';
import { peerFile } from './peers.js';
import type { ApplicationProgram } from './protocol.js';
import { againstBestPeer, atBestInFlight, NO_RESERVED_SLOTS, NUMBERS, PEERS, type StartServer } from './speed.js';

const [SINGLE, BATCHED, NOTHING] = ['fairlane', 'fairlane, 100 events a POST', 'nothing stored'];

type StartSender = (
  scope: Scope,
  setup: { baseUrl: string; eventsUrl: string; inFlight: number },
) => Promise<{ url: string; usage(): Promise<Usage> }>;

/** Every sender is a server that takes the same calls, from the same client. */
function wholeLife(startSender: StartSender): Contender['run'] {
  return atBestInFlight([20_000, 500], async (scope, count, inFlight) => {
    const [provider, receiver] = await Promise.all([startCounter(scope), startReceiver(scope)]);
    const sender = await startSender(scope, { baseUrl: provider.baseUrl, eventsUrl: receiver.url, inFlight });
    await provider.call('postStatusesTo', sender.url);
    const { sendBatch } = httpApi(scope, sender.url);
    const roundFrom = (first: number): Promise<Speed> =>
      speedOf(sender, count, async () => {
        await sendBatches({ count, first, numbers: NUMBERS }, sendBatch);
        await Promise.race([receiver.untilEventsOf(first + count), provider.ended]);
      });
    const speed = { ...(await roundFrom(0)), again: await roundFrom(count) };
    await checkSentOnce(provider, 2 * count);
    await provider.signal('SIGKILL');
    return speed;
  });
}

function fairlane(system: string, label: string, batch?: number): Contender {
  const run = wholeLife((scope, { baseUrl, eventsUrl, inFlight: slots }) => {
    const tenants = tenantsPostingTo(eventsUrl, NUMBERS, batch);
    return startDaemon(scope, { provider: { baseUrl }, numbers: NUMBERS, tenants, slots, lanes: NO_RESERVED_SLOTS });
  });
  return { system, label, role: 'ours', run };
}

function peer(system: string, label: string, startServer: StartServer, role: Contender['role'] = 'peer'): Contender {
  const run = wholeLife(async (scope, { baseUrl, eventsUrl, inFlight }) => {
    const serverUrl = await startServer(scope);
    const { call, usage } = launch<ApplicationProgram>(scope, peerFile(system));
    return { url: await call('serve', { serverUrl, baseUrl }, inFlight, eventsUrl), usage };
  });
  return { system, label, role, run };
}

export const life: Comparison = {
  about:
    'The whole life of 20,000 messages, twice: each is sent, gets three signed statuses, and makes four signed events',
  contenders: [
    fairlane('fairlane', SINGLE),
    fairlane('fairlane-batch', BATCHED, 100),
    ...PEERS.map((each) => peer(...each)),
    peer('no-queue', NOTHING, async () => '', 'ceiling'),
  ],
  chart: { figure: 'messages', title: 'Messages a second, each with three statuses and four events (more is better)' },
  conclude: againstBestPeer({ [SINGLE]: 2, [BATCHED]: 2.5, [NOTHING]: null }),
};
