import assert from 'node:assert/strict';
import type { ReceiverProgram } from '../programs/receiver.js';
import { EVENT_SECRET, type Setup } from './config.js';
import { launch } from './remote.js';
import type { Scope } from './scope.js';
import { until } from './time.js';
import { tenantName } from './traffic.js';
import { STATUSES } from './webhooks.js';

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
      const states = Object.fromEntries(['accepted', ...STATUSES].map((state) => [`message.${state}`, messages]));
      const expected: Record<string, number> = { ...(messages > 0 && states), ...(inbound && { inbound }) };
      await until(
        'the last event',
        async () => {
          const counts = await receiver.call('counts');
          return Object.entries(expected).every(([type, count]) => (counts[type] ?? 0) >= count);
        },
        180_000,
      );
      assert.deepEqual(await receiver.call('counts'), expected);
    },
  };
}

/** The settings of that many tenants, whose events all go to `url`. */
export function tenantsPostingTo(url: string, count: number, batch?: number): NonNullable<Setup['tenants']> {
  const tenant = { events: { url, secret: EVENT_SECRET, batch } };
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [tenantName(index), tenant]));
}
