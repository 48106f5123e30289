import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../harness/fairlane.js';
import { speedOf } from '../harness/measures.js';
import { startCounter } from '../harness/providers.js';
import type { Scenario } from '../harness/scenario.js';
import type { Scope } from '../harness/scope.js';
import { nowMs } from '../harness/time.js';
import { replyMessage } from '../harness/traffic.js';
import { prepareReplies, waitsMsOf } from '../harness/waits.js';

const ROUND_TRIP_MS = 50;
const UNUSED_INDEX = 1_000_000;

/** Puts a distance before the provider. A new connection carries nothing for two round trips, as with TCP and TLS. */
async function startDistantLink(scope: Scope, baseUrl: string): Promise<{ baseUrl: string; open: Set<Socket> }> {
  const url = new URL(baseUrl);
  const port = Number(url.port);
  const open = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: url.hostname, port, noDelay: true });
    const readyAtMs = nowMs() + 2 * ROUND_TRIP_MS;
    const forward = (from: Socket, to: Socket): void => {
      from.on('data', (chunk) =>
        setTimeout(() => to.write(chunk), Math.max(0, readyAtMs - nowMs()) + ROUND_TRIP_MS / 2),
      );
      from.on('error', () => {}).on('close', () => to.destroy());
    };
    forward(near, far);
    forward(far, near);
    open.add(near.on('close', () => open.delete(near)));
  });
  await once(server.listen(0, url.hostname), 'listening');
  scope.defer(() => server.close());
  url.port = String((server.address() as AddressInfo).port);
  return { baseUrl: url.href, open };
}

export const quietReply: Scenario = {
  about: 'A reply a minute after the customer’s message, with 50 ms of round trip to the provider',
  async run({ scope, scale, report }) {
    const provider = await startCounter(scope);
    const link = await startDistantLink(scope, provider.baseUrl);
    const fairlane = await startDaemon(scope, { provider: link, numbers: 20, rate: 80 });
    await prepareReplies({ scale }, fairlane);
    // The heap is tidied in the first seconds of quiet.
    await sleep(scale(12_000, 0));
    // Between two renewals of the spare sockets: unlike TLS, the link calls a socket connected before it carries anything.
    const seconds = scale(49.5, 8);
    const { cpuMicrosEach } = await speedOf(fairlane, seconds, () => sleep(seconds * 1000));
    report('while it waits: share of a core', cpuMicrosEach / 10_000, '%', { atMost: 1 });
    report('while it waits: connections', link.open.size, '');

    const departures = new Map([[UNUSED_INDEX, nowMs()]]);
    await fairlane.api.send(replyMessage(UNUSED_INDEX));
    const [waitMs = 0] = await waitsMsOf(departures, provider);
    report('round trips until its answer', waitMs / ROUND_TRIP_MS + 0.5, '', { atMost: 1.9 });
  },
};
