import { startDaemon } from '../harness/fairlane.js';
import { type Mock, startMock } from '../harness/providers.js';
import { launch } from '../harness/remote.js';
import type { Departures, Pace } from '../harness/replies.js';
import type { Scope } from '../harness/scope.js';
import { startRedis } from '../harness/servers.js';
import { contention, reportWaits } from '../harness/waits.js';
import type { Comparison, Contender } from './comparison.js';
import { peerFile } from './peers.js';
import type { Limiting, PriorityProgram } from './protocol.js';

const RATE = 80;
/** Lets a limiter of 1 per 12 ms count as keeping the rate, though it allows 84 in a second. */
const TOLERATED_SECOND = 84;
const FAIRLANE = 'fairlane';

type SendReplies = (pace: Pace) => Promise<Departures>;
type Prepare = (scope: Scope, provider: Mock, backlog: number) => Promise<SendReplies>;

function contender(system: string, label: string, prepare: Prepare): Contender {
  return {
    system,
    role: system === 'fairlane' ? 'ours' : 'peer',
    label,
    async run({ scope, scale, report }) {
      const provider = await startMock(scope, { latencyMs: 100 });
      const sendReplies = await prepare(scope, provider, scale(30_000, 1000));
      await sendReplies({ perSecond: 20, seconds: scale(3, 1.5) });
      const seen = await contention(provider, () => sendReplies({ perSecond: 20, seconds: scale(15, 1) }));
      reportWaits(report, seen.waitsMs);
      report('rate used', (100 * seen.usedPerSecond) / RATE, '%');
      report('busiest second', seen.busiestSecond, '');
    },
  };
}

const fairlane: Prepare = async (scope, provider, backlog) => {
  const daemon = await startDaemon(scope, { provider, numbers: 1, rate: RATE });
  await daemon.run('openConversations');
  await daemon.run('batches', { count: backlog, numbers: 1 });
  return (pace) => daemon.run('replies', pace);
};

function bullmq(label: string, limiting: Limiting): Contender {
  return contender('bullmq', `BullMQ, ${label}`, async (scope, { baseUrl }, backlog) => {
    const serverUrl = await startRedis(scope);
    const queue = launch<PriorityProgram>(scope, peerFile('bullmq-priorities'));
    await queue.call('start', { serverUrl, baseUrl }, limiting, backlog);
    return (pace) => queue.call('replies', pace);
  });
}

const contenders = [
  contender('fairlane', FAIRLANE, fairlane),
  bullmq('80 per second', { limiter: { max: RATE, duration: 1000 } }),
  bullmq('1 per 12 ms', { limiter: { max: 1, duration: 12 } }),
  // The quickest that BullMQ can be. The campaign leaves room for the average reply load, and nothing holds the sum.
  bullmq('replies outside the limit', { limiter: { max: 1, duration: 16 }, replyQueue: true }),
];

export const replies: Comparison = {
  about: 'What a reply waits behind 30,000 at a rate of 80. fairlane is called over HTTP, and BullMQ in its process',
  contenders,
  chart: { figure: 'reply wait p50', title: 'Median wait of a reply behind a campaign, in ms (less is better)' },
  conclude(medianOf, report) {
    const peers = contenders.filter(({ role }) => role === 'peer').map(({ label }) => label);
    const keepingRate = peers.filter((label) => (medianOf(label, 'busiest second') ?? Infinity) <= TOLERATED_SECOND);
    for (const percentile of ['p50', 'p99']) {
      const waitMs = (label: string): number => medianOf(label, `reply wait ${percentile}`) ?? Infinity;
      const compare = (name: string, labels: string[], target?: { atMost: number }): void => {
        const ratio = waitMs(FAIRLANE) / Math.min(...labels.map(waitMs));
        if (ratio > 0 && ratio < Infinity) report(`${percentile} against ${name}`, ratio, '×', target);
      };
      compare('the best peer that keeps the rate', keepingRate, { atMost: 0.5 });
      compare('the best peer at any rate', peers);
    }
  },
};
