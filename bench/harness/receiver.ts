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
  /** Ends at the last event, and fails unless there were just four for each message. */
  untilEventsOf(messages: number, inbound?: number): Promise<void>;
}

export async function startReceiver(scope: Scope): Promise<Receiver> {
  const receiver = launch<ReceiverProgram>(scope, new URL('../programs/receiver.js', import.meta.url));
  const sum = (counts: Record<string, number>): number => Object.values(counts).reduce((a, b) => a + b, 0);
  return {
    url: await receiver.call('listen'),
    async untilEventsOf(messages, inbound) {
      const types = ['accepted', ...STATUSES].map((state) => [`message.${state}`, messages]);
      const expected = { ...Object.fromEntries(types), ...(inbound && { inbound }) };
      const hasAll = async (): Promise<boolean> => sum(await receiver.call('counts')) >= sum(expected);
      await until('the last event', hasAll, 180_000).finally(async () =>
        assert.deepEqual(await receiver.call('counts'), expected),
      );
    },
  };
}

/** The settings of that many tenants, whose events all go to `url`. */
export function tenantsPostingTo(url: string, count: number, batch?: number): NonNullable<Setup['tenants']> {
  const tenant = { events: { url, secret: EVENT_SECRET, batch } };
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [tenantName(index), tenant]));
}
