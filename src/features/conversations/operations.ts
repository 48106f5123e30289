import { Type } from '@sinclair/typebox';
import { checker } from '../../schema/checker.js';
import { parseTimestamp } from '../../schema/scalars.js';
import { operation } from '../../service/operation.js';
import { actingTenant, contactOf, numberFor } from '../tenants/caller.js';
import { InboundRequest, InboundResult, TakeoverRequest } from './schemas.js';

const checkInbound = checker(InboundRequest);
const checkTakeover = checker(TakeoverRequest);

export const conversationOperations = {
  /** A customer wrote. For a host that takes the provider's webhooks itself. */
  recordInbound: operation({
    method: 'POST',
    url: '/v1/inbound',
    summary: 'Record that a customer wrote',
    // It is the evidence that puts a message in the interactive lane.
    access: 'admin',
    body: InboundRequest,
    response: InboundResult,
    async run({ settings, store }, _caller, inbound: InboundRequest): Promise<InboundResult> {
      const { number, from, at, userId, messageId } = checkInbound(inbound);
      return store.conversations.inbound({
        number: numberFor(settings, undefined, number, 'number').name,
        aliases: [contactOf(from, 'from'), ...(userId === undefined ? [] : [contactOf(userId, 'userId')])],
        atMs: at === undefined ? undefined : parseTimestamp(at, 'at'),
        providerId: messageId,
      });
    },
  }),

  takeover: operation({
    method: 'POST',
    url: '/v1/conversations/takeover',
    summary: 'Skip the tenant’s queued replies in one conversation',
    access: 'tenant',
    body: TakeoverRequest,
    response: Type.Object({ skipped: Type.Integer() }),
    async run({ settings, store }, caller, conversation: TakeoverRequest): Promise<{ skipped: number }> {
      const { from, to, tenant: named } = checkTakeover(conversation);
      const tenant = actingTenant(settings, caller, named);
      const number = numberFor(settings, tenant, from).name;
      let { skipped, rest } = await store.conversations.takeover({ tenant, number, contact: contactOf(to, 'to') });
      while (rest) {
        const step = await store.conversations.skipTakenOver(rest);
        skipped += step.skipped;
        rest = step.rest;
      }
      return { skipped };
    },
  }),
};
