import { Type } from '@sinclair/typebox';
import { formatId, parseId } from '../../core/ids.js';
import { FairlaneError } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import { anyContactOf, storedContactOf } from '../../recipients/phones/contact.js';
import { checker } from '../../schema/checker.js';
import { parseTimestamp } from '../../schema/scalars.js';
import { operation } from '../../service/operation.js';
import { attachmentIdOf } from '../../whatsapp/inbound.js';
import { actingTenant, type Caller, mayUse, notFound, numberFor, scopeOf } from '../tenants/caller.js';
import { historyOf } from './history.js';
import { download, type InboundMedia, markRead } from './provider-calls.js';
import {
  ConversationQuery,
  ConversationView,
  InboundRequest,
  InboundResult,
  ReadRequest,
  ReadResult,
  TakeoverRequest,
} from './schemas.js';

const checkInbound = checker(InboundRequest);
const checkTakeover = checker(TakeoverRequest);
const checkQuery = checker(ConversationQuery);
const checkRead = checker(ReadRequest);

/** A customer's file must never run as a page of ours. */
const DOWNLOAD_HEADERS = {
  'content-disposition': 'attachment',
  'content-security-policy': 'sandbox',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** The admin may leave the tenant out, and then reads for all. */
function readerOf(settings: Settings, caller: Caller, { tenant: named, from }: TakeoverRequest) {
  const tenant = scopeOf(caller, named);
  return { tenant, number: numberFor(settings, tenant, from) };
}

export const conversationOperations = {
  /** A customer wrote. For a host that takes the provider's webhooks itself. */
  recordInbound: operation({
    method: 'POST',
    url: '/v1/inbound',
    summary: 'Record that a customer wrote',
    // It is the evidence that puts a message in the interactive lane.
    access: 'admin',
    audit: false,
    body: InboundRequest,
    response: InboundResult,
    async run({ settings, store }, _caller, inbound: InboundRequest): Promise<InboundResult> {
      const { number, from, at, userId, messageId } = checkInbound(inbound);
      return store.conversations.inbound({
        number: numberFor(settings, undefined, number, 'number').name,
        aliases: [anyContactOf(from, 'from'), ...(userId === undefined ? [] : [anyContactOf(userId, 'userId')])],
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
      let { skipped, rest } = await store.conversations.takeover({
        tenant,
        number,
        contact: storedContactOf(to, 'to'),
      });
      while (rest) {
        const step = await store.conversations.skipTakenOver(rest);
        skipped += step.skipped;
        rest = step.rest;
      }
      return { skipped };
    },
  }),

  /** Both directions, newest first. */
  getConversation: operation({
    method: 'GET',
    url: '/v1/conversations',
    summary: 'Read a conversation in both directions, newest first',
    access: 'tenant',
    query: ConversationQuery,
    response: ConversationView,
    async run(service, caller, query: ConversationQuery): Promise<ConversationView> {
      const { to, limit = 50, cursor } = checkQuery(query);
      const { tenant, number } = readerOf(service.settings, caller, query);
      const { defaultCountry } = service.settings.tenants.get(tenant ?? (number.tenants[0] as string)) ?? {};
      const contact = storedContactOf(to, 'to', defaultCountry);
      return historyOf(service, { tenant, number: number.name, contact }, limit, cursor);
    },
  }),

  /** Marks the customer's latest message as read, and with it all before it. */
  markRead: operation({
    method: 'POST',
    url: '/v1/conversations/read',
    summary: 'Mark the customer’s latest message as read, and perhaps show typing',
    access: 'tenant',
    role: 'send',
    body: ReadRequest,
    response: ReadResult,
    async run(service, caller, request: ReadRequest): Promise<ReadResult> {
      const { to, typing = false } = checkRead(request);
      const { tenant, number } = readerOf(service.settings, caller, request);
      const contact = storedContactOf(to, 'to');
      const latest = await service.store.conversations.latest({ tenant, number: number.name, contact });
      if (!latest?.providerId) throw new FairlaneError('not_found', 'There is no message from this person to mark.');
      await markRead(service, tenant, number, latest.providerId, typing);
      return { id: formatId('inb', latest.id) };
    },
  }),

  /** The file is streamed from the provider, and not stored. */
  getInboundMedia: operation({
    method: 'GET',
    url: '/v1/inbound/:id/media',
    summary: 'Download the attachment of a customer’s message',
    access: 'tenant',
    response: 'application/octet-stream',
    toHttp: ({ contentType, size, body }: InboundMedia) => ({
      body,
      headers: { ...DOWNLOAD_HEADERS, 'content-type': contentType, ...(size && { 'content-length': String(size) }) },
    }),
    async run(service, { tenant }, text: string): Promise<InboundMedia> {
      const id = parseId('inb', String(text));
      const received = id === undefined ? undefined : await service.store.conversations.received({ id, tenant });
      const number = received && service.settings.numbers.get(received.number);
      if (!received || !number || !mayUse(tenant, number)) throw notFound('inbound message');
      const mediaId = attachmentIdOf(received.message ?? {});
      if (mediaId === undefined) throw new FairlaneError('not_found', 'This message has no attachment.');
      return download(service, tenant, number, mediaId);
    },
  }),
};
