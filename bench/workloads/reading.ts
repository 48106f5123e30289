import assert from 'node:assert/strict';
import type { Message, MessageQuery } from 'fairlane';
import type { Api } from '../harness/api.js';
import { elapsedMs } from '../harness/time.js';
import { numberName, recipient, tenantName } from '../harness/traffic.js';

const TRIES = 5;

/** The slowest of a few tries at each read, the first try included. */
export async function timeReads(api: Api, { stored }: { stored: number }): Promise<Record<string, number>> {
  // Messages go oldest first, so one that was sent is as far from the newest as can be.
  const sent = (await api.listMessages({ state: 'accepted', limit: 1 })).data[0] as Message;
  const list = (query: MessageQuery) => async (): Promise<void> => {
    const { data } = await api.listMessages(query);
    assert(data.length > 0, `Nothing was listed for ${JSON.stringify(query)}.`);
  };
  const reads = {
    status: () => api.status(),
    'one message': () => api.getMessage(sent.id),
    'the newest': list({}),
    'a page far back': list({ cursor: sent.id }),
    queued: list({ state: 'queued' }),
    accepted: list({ state: 'accepted' }),
    'failed, of which there are none': () => api.listMessages({ state: 'failed' }),
    'by tenant': list({ tenant: tenantName(7) }),
    'by number and lane': list({ from: numberName(7), lane: 'bulk' }),
    'by recipient': list({ to: recipient(stored / 2) }),
    'by provider id': list({ providerId: sent.providerId as string }),
    'a conversation': async () => {
      const { data } = await api.getConversation({ from: sent.from, to: sent.to });
      assert(data.length > 0, 'The conversation is empty.');
    },
    events: async () => assert((await api.listEvents({ tenant: sent.tenant })).data.length > 0, 'There are no events.'),
    'events of a type that none has': () => api.listEvents({ tenant: sent.tenant, types: 'opt_out' }),
    'since a time': list({ since: sent.createdAt }),
  };
  const slowestMs: Record<string, number> = {};
  for (let round = 0; round < TRIES; round++) {
    for (const [name, read] of Object.entries(reads)) {
      slowestMs[name] = Math.max(slowestMs[name] ?? 0, await elapsedMs(read));
    }
  }
  return slowestMs;
}
