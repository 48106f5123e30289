import { join } from 'node:path';
import { startEmbedded } from '../harness/fairlane.js';
import { batchSpeed, speedOf } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { launch } from '../harness/remote.js';
import { startPostgres } from '../harness/servers.js';
import type { Comparison, Contender } from './comparison.js';
import { peerFile } from './peers.js';
import type { PeerProgram } from './protocol.js';
import { againstBestPeer, atBestInFlight, NO_RESERVED_SLOTS, NUMBERS, PEERS, type StartServer } from './speed.js';

const COUNTS: [number, number] = [100_000, 3000];
const [SQLITE, POSTGRES, BARE] = ['fairlane on SQLite', 'fairlane on PostgreSQL', 'a bare pipeline'];

function fairlane(system: string, label: string, startStore?: StartServer): Contender {
  const run = atBestInFlight(COUNTS, async (scope, count, slots) => {
    const [provider, store] = [await startCounter(scope), await startStore?.(scope)];
    const setup = { provider, numbers: NUMBERS, slots, lanes: NO_RESERVED_SLOTS, count, ...(store && { store }) };
    return batchSpeed(scope, startEmbedded, setup);
  });
  return { system, label, role: 'ours', run };
}

function peer(system: string, label: string, startServer: StartServer, role: Contender['role'] = 'peer'): Contender {
  const run = atBestInFlight(COUNTS, async (scope, count, inFlight) => {
    const [provider, serverUrl] = [await startCounter(scope), await startServer(scope)];
    const queue = launch<PeerProgram>(scope, peerFile(system));
    await queue.call('start', { serverUrl, baseUrl: provider.baseUrl }, inFlight);
    const speed = await speedOf(queue, count, () => queue.call('sendAll', { count, numbers: NUMBERS }));
    await checkSentOnce(provider, count);
    return speed;
  });
  return { system, label, role, run };
}

export const throughput: Comparison = {
  about: 'The sends alone: 100,000 messages from enqueue to stored result. CPU leaves out Redis and PostgreSQL',
  contenders: [
    fairlane('fairlane', SQLITE),
    fairlane('fairlane-postgres', POSTGRES, startPostgres),
    ...PEERS.map((each) => peer(...each)),
    peer('bare-sqlite', BARE, async (scope) => join(scope.folder(), 'bare.db'), 'ceiling'),
    peer('no-queue', 'nothing stored', async () => '', 'ceiling'),
  ],
  chart: { figure: 'messages', title: 'Messages a second, from enqueue to stored result (more is better)' },
  conclude: againstBestPeer({ [SQLITE]: 2, [POSTGRES]: 1.2, [BARE]: null }),
};
