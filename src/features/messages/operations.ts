import { Type } from '@sinclair/typebox';
import { checker } from '../../schema/checker.js';
import { IdempotencyHeader, type Page, PageOf } from '../../schema/common.js';
import { parseTimestamp } from '../../schema/scalars.js';
import { operation } from '../../service/operation.js';
import { contactOf, scopeOf } from '../tenants/caller.js';
import { idIn, messageRef } from './refs.js';
import { MessageQuery, MessageView, SendBatch, SendRequest } from './schemas.js';
import { batchWithKeys, sendMany, sendOne, withKey } from './send.js';

const checkQuery = checker(MessageQuery);

export const messageOperations = {
  /** Resolves once the message is durably queued. */
  send: operation({
    method: 'POST',
    url: '/v1/messages',
    summary: 'Queue one message',
    access: 'tenant',
    body: SendRequest,
    headers: IdempotencyHeader,
    status: 202,
    response: MessageView,
    fromHttp: ({ body, header }) => [withKey(body, header('idempotency-key'))],
    run: async (service, caller, message: SendRequest) =>
      service.monitor.showWaits(await sendOne(service, caller, message))[0] as MessageView,
  }),

  /** Up to 1,000, all or none. */
  sendBatch: operation({
    method: 'POST',
    url: '/v1/messages/batch',
    summary: 'Queue up to 1,000 messages, all or none',
    access: 'tenant',
    body: SendBatch,
    bodyLimitBytes: 16 * 1024 * 1024,
    headers: IdempotencyHeader,
    status: 202,
    response: Type.Object({ data: Type.Array(MessageView) }),
    fromHttp: ({ body, header }) => [batchWithKeys(body, header('idempotency-key'))],
    toHttp: (data) => ({ body: { data } }),
    async run(service, caller, batch: SendRequest[] | SendBatch): Promise<MessageView[]> {
      return service.monitor.showWaits(
        await sendMany(service, caller, Array.isArray(batch) ? { messages: batch } : batch),
      );
    },
  }),

  listMessages: operation({
    method: 'GET',
    url: '/v1/messages',
    summary: 'List messages, newest first',
    access: 'tenant',
    query: MessageQuery,
    response: PageOf(MessageView),
    async run({ store, monitor }, caller, query: MessageQuery = {}): Promise<Page<MessageView>> {
      const { tenant, from, to, campaign, since, cursor, limit = 50, ...same } = checkQuery(query);
      const page = await store.messages.list({
        ...same,
        tenant: scopeOf(caller, tenant),
        number: from,
        contact: to === undefined ? undefined : contactOf(to, 'to'),
        campaign: idIn('campaign', 'cmp', campaign),
        sinceMs: since === undefined ? undefined : parseTimestamp(since, 'since'),
        beforeId: idIn('cursor', 'msg', cursor),
        limit,
      });
      monitor.showWaits(page.data);
      return page;
    },
  }),

  getMessage: operation({
    method: 'GET',
    url: '/v1/messages/:id',
    summary: 'Read one message',
    access: 'tenant',
    response: MessageView,
    run: async ({ store, monitor }, caller, id: string) =>
      monitor.showWait(await store.messages.get(messageRef(caller, id))),
  }),

  cancelMessage: operation({
    method: 'POST',
    url: '/v1/messages/:id/cancel',
    summary: 'Skip a queued message',
    access: 'tenant',
    response: MessageView,
    run: async ({ store }, caller, id: string) => store.messages.cancel(messageRef(caller, id)),
  }),

  retryMessage: operation({
    method: 'POST',
    url: '/v1/messages/:id/retry',
    summary: 'Queue a failed, skipped or unknown message again',
    access: 'tenant',
    response: MessageView,
    run: async ({ store, monitor }, caller, id: string) =>
      monitor.showWait(await store.messages.retry(messageRef(caller, id))),
  }),
};
