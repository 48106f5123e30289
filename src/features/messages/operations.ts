import { Type } from '@sinclair/typebox';
import { IdempotencyHeader, PageOf } from '../../schema/common.js';
import { operation } from '../../service/operation.js';
import type { MessageAction } from './queries/change.js';
import { messageRef } from './refs.js';
import { MessageFilter, MessageQuery, MessageView, SendBatch, SendRequest } from './schemas.js';
import { changeMatching, listMessages } from './search.js';
import { batchWithKeys, sendMany, sendOne, withKey } from './send.js';

const byFilter = (action: MessageAction, summary: string) =>
  operation({
    method: 'POST',
    url: `/v1/messages/${action}`,
    summary,
    access: 'tenant',
    body: MessageFilter,
    response: Type.Object({ count: Type.Integer() }),
    run: (service, caller, filter: MessageFilter): Promise<{ count: number }> =>
      changeMatching(service, caller, action, filter),
  });

export const messageOperations = {
  /** Resolves once the message is durably queued. */
  send: operation({
    method: 'POST',
    url: '/v1/messages',
    summary: 'Queue one message',
    access: 'tenant',
    role: 'send',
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
    role: 'send',
    body: SendBatch,
    bodyLimitBytes: 16 * 1024 * 1024,
    headers: IdempotencyHeader,
    status: 202,
    response: Type.Object({ data: Type.Array(MessageView) }),
    fromHttp: ({ body, header }) => [batchWithKeys(body, header('idempotency-key'))],
    toHttp: (data: MessageView[]) => ({ body: { data } }),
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
    run: listMessages,
  }),

  /** Every queued message that the filter matches. */
  cancelMessages: byFilter('cancel', 'Skip the queued messages that match'),
  /** An `unknown`, cancelled or taken-over message is retried only if the filter names its state or reason. */
  retryMessages: byFilter('retry', 'Queue the failed and skipped messages that match again'),

  getMessage: operation({
    method: 'GET',
    url: '/v1/messages/:id',
    summary: 'Read one message',
    access: 'tenant',
    role: 'any',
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
    run: async ({ store }, caller, id: string) =>
      store.messages.changeOne({ ...messageRef(caller, id), action: 'cancel' }),
  }),

  retryMessage: operation({
    method: 'POST',
    url: '/v1/messages/:id/retry',
    summary: 'Queue a failed, skipped or unknown message again',
    access: 'tenant',
    response: MessageView,
    run: async ({ store, monitor }, caller, id: string) =>
      monitor.showWait(await store.messages.changeOne({ ...messageRef(caller, id), action: 'retry' })),
  }),
};
