import { join } from 'node:path';
import { startEmbedded } from '../harness/fairlane.js';
import { batchSpeed, reportSpeed, speedOf } from '../harness/measures.js';
import { checkSentOnce, startCounter } from '../harness/providers.js';
import { launch } from '../harness/remote.js';
import type { Scope } from '../harness/scope.js';
import { startPostgres, startRedis } from '../harness/servers.js';
import type { Comparison, Contender } from './comparison.js';
import { peerFile } from './peers.js';
import { IN_FLIGHT, type PeerProgram } from './protocol.js';

type StartServer = (scope: Scope) => Promise<string>;

const NUMBERS = 20;
/** So that bulk may fill all of them, as the peers do. */
const NO_RESERVED_SLOTS = { critical: { reservedSlots: 0 }, interactive: { reservedSlots: 0 } };
const COUNTS = [100_000, 3000] as const;
const [SQLITE, POSTGRES, GRAPHILE] = ['fairlane on SQLite', 'fairlane on PostgreSQL', 'graphile-worker'];
const [BARE, INDEXED] = ['a bare pipeline', 'a bare pipeline on fairlane’s table'];

function fairlane(system: string, label: string, startStore?: StartServer): Contender {
  return {
    system,
    label,
    role: 'ours',
    async run({ scope, scale, report }) {
      const [provider, store] = [await startCounter(scope), await startStore?.(scope)];
      const setup = {
        provider,
        numbers: NUMBERS,
        slots: IN_FLIGHT,
        lanes: NO_RESERVED_SLOTS,
        count: scale(...COUNTS),
        ...(store && { store }),
      };
      reportSpeed(report, 'messages', await batchSpeed(scope, startEmbedded, setup));
    },
  };
}

function peer(system: string, label: string, startServer: StartServer, role: Contender['role'] = 'peer'): Contender {
  return {
    system,
    label,
    role,
    async run({ scope, scale, report }) {
      const [provider, serverUrl, count] = [await startCounter(scope), await startServer(scope), scale(...COUNTS)];
      const queue = launch<PeerProgram>(scope, peerFile(system));
      await queue.call('start', { serverUrl, baseUrl: provider.baseUrl });
      const speed = await speedOf(queue, count, () => queue.call('sendAll', { count, numbers: NUMBERS }));
      await checkSentOnce(provider, count);
      reportSpeed(report, 'messages', speed);
    },
  };
}

async function emptyStore(scope: Scope): Promise<string> {
  const store = join(scope.folder(), 'fairlane.db');
  await (await startEmbedded(scope, { provider: await startCounter(scope), numbers: 1, store })).stop();
  return store;
}

const contenders = [
  fairlane('fairlane', SQLITE),
  peer('graphile-worker', GRAPHILE, startPostgres),
  fairlane('fairlane-postgres', POSTGRES, startPostgres),
  peer('pg-boss', 'pg-boss', startPostgres),
  peer('bullmq', 'BullMQ', startRedis),
  { ...peer('bare-sqlite', INDEXED, emptyStore, 'ceiling'), system: 'bare-indexed' },
  peer('bare-sqlite', BARE, async (scope) => join(scope.folder(), 'bare.db'), 'ceiling'),
  peer('no-queue', 'the requests alone', async () => '', 'ceiling'),
];

export const throughput: Comparison = {
  about: '100,000 messages from enqueue to stored result, 256 in flight. CPU leaves out Redis and PostgreSQL',
  contenders,
  chart: { figure: 'messages', title: 'Messages a second, from enqueue to stored result (more is better)' },
  conclude(medianOf, report) {
    const speed = (label: string): number | undefined => medianOf(label, 'messages');
    const best = Math.max(...contenders.filter(({ role }) => role === 'peer').map(({ label }) => speed(label) ?? 0));
    const compare = (ours: string, name: string, theirs: number | undefined, atLeast?: number): void => {
      const value = speed(ours);
      if (value && theirs) report(`${ours} against ${name}`, value / theirs, '×', atLeast ? { atLeast } : undefined);
    };
    compare(SQLITE, 'the best peer', best, 2);
    compare(POSTGRES, GRAPHILE, speed(GRAPHILE), 1);
    for (const ceiling of [INDEXED, BARE]) compare(ceiling, 'the best peer', best);
  },
};
