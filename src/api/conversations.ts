import { actingTenant, type Caller, contactOf, numberFor } from '../intake/caller.js';
import type { Context } from '../runtime/context.js';
import { checker } from '../schema/checker.js';
import { parseTimestamp } from '../schema/scalars.js';
import { InboundRequest, type InboundResult, TakeoverRequest } from '../shapes/conversation.js';

const checkInbound = checker(InboundRequest);
const checkTakeover = checker(TakeoverRequest);

/** For the admin only: it is the evidence that puts a message in the interactive lane. */
export async function recordInbound({ settings, store }: Context, request: unknown): Promise<InboundResult> {
  const { number, from, at, userId, messageId } = checkInbound(request);
  return store.conversations.inbound({
    number: numberFor(settings, undefined, number, 'number').name,
    aliases: [contactOf(from, 'from'), ...(userId === undefined ? [] : [contactOf(userId, 'userId')])],
    atMs: at === undefined ? undefined : parseTimestamp(at, 'at'),
    providerId: messageId,
  });
}

export async function takeover(
  { settings, store }: Context,
  caller: Caller,
  request: unknown,
): Promise<{ skipped: number }> {
  const { from, to, tenant: named } = checkTakeover(request);
  const tenant = actingTenant(settings, caller, named);
  return store.conversations.takeover({
    tenant,
    number: numberFor(settings, tenant, from).name,
    contact: contactOf(to, 'to'),
  });
}
