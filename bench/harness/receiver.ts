import assert from 'node:assert/strict';
import type { ReceiverProgram } from '../programs/receiver.js';
import { EVENT_SECRET, type Setup } from './config.js';
import { launch } from './remote.js';
import type { Scope } from './scope.js';
import { until } from './time.js';
import { tenantName } from './traffic.js';
import { STATUSES } from './webhooks.js';

/** In a smaller run, the slow start alone can cost more than 0.5 % of the `accepted` events. */
const FULL_SIZE = 10_000;

export interface Receiver {
  url: string;
  /** Ends at the last event, and fails if one came twice or a status made none. */
  untilEventsOf(messages: number, inbound?: number): Promise<void>;
}

export async function startReceiver(scope: Scope): Promise<Receiver> {
  const receiver = launch<ReceiverProgram>(scope, new URL('../programs/receiver.js', import.meta.url));
  return {
    url: await receiver.call('listen'),
    async untilEventsOf(messages, inbound) {
      const statuses = Object.fromEntries(STATUSES.map((status) => [`message.${status}`, messages]));
      const expected: Record<string, number> = { ...statuses, ...(inbound && { inbound }) };
      await until(
        'the last event',
        async () => {
          const counts = await receiver.call('counts');
          return Object.entries(expected).every(([type, count]) => (counts[type] ?? 0) >= count);
        },
        180_000,
      );
      const { 'message.accepted': accepted = 0, ...rest } = await receiver.call('counts');
      assert.deepEqual(rest, expected);
      assert(accepted <= messages, `${accepted} events say that one of ${messages} messages was accepted.`);
      // fairlane skips that state when a status is stored before the answer to its send.
      if (accepted < messages)
        console.log(`  Less work was done: ${messages - accepted} messages had no \`accepted\` event.`);
      assert(messages < FULL_SIZE || accepted >= 0.995 * messages, 'Over 0.5 % of `accepted` events are missing.');
    },
  };
}

/** The settings of that many tenants, whose events all go to `url`. */
export function tenantsPostingTo(url: string, count: number, batch?: number): NonNullable<Setup['tenants']> {
  const tenant = { events: { url, secret: EVENT_SECRET, batch } };
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [tenantName(index), tenant]));
}
