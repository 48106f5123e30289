import assert from 'node:assert/strict';
import type { MessageState } from 'fairlane';
import type { Api } from '../harness/api.js';
import { type Departures, type Pace, sendReplies } from '../harness/replies.js';
import { inParallel, until } from '../harness/time.js';
import { bulkMessage, CUSTOMERS, customer, type Load, numberName, sendBatches } from '../harness/traffic.js';

export function batches(api: Api, load: Load): Promise<void> {
  return sendBatches(load, (batch) => api.sendBatch(batch));
}

export function singles(api: Api, { count, numbers, first = 0, clients }: Load & { clients: number }): Promise<void> {
  return inParallel(clients, count, (index) => api.send(bulkMessage(first + index, numbers)));
}

/** Ends when the store holds a result for every message. */
export async function drain(api: Api): Promise<void> {
  await until('the queue to drain', async () => !(await hasAny(api, ['queued', 'sending'])), 300_000);
}

export async function checkNone(api: Api, states: MessageState[]): Promise<void> {
  assert(!(await hasAny(api, states)), `Some messages are ${states.join(' or ')}.`);
}

/** A page may be empty and yet not the last, so a cursor counts as a message. */
async function hasAny(api: Api, states: MessageState[]): Promise<boolean> {
  for (const state of states) {
    const { data, next } = await api.listMessages({ state, limit: 1 });
    if (data.length > 0 || next !== null) return true;
  }
  return false;
}

export function openConversations(api: Api): Promise<void> {
  return inParallel(10, CUSTOMERS, (index) => api.recordInbound({ number: numberName(0), from: customer(index) }));
}

export function replies(api: Api, pace: Pace): Promise<Departures> {
  return sendReplies((reply) => api.send(reply), pace);
}
