import { Type } from '@sinclair/typebox';
import { cancelMessage, getMessage, listMessages, retryMessage, send, sendBatch } from '../../api/messages.js';
import { invalid } from '../../core/refusal.js';
import { isObject } from '../../schema/json.js';
import { PageOf } from '../../shapes/common.js';
import { MessageQuery, MessageView, SendBatch, SendRequest } from '../../shapes/message.js';
import type { Call, Route } from '../route.js';

const KeyHeader = Type.Object({ 'idempotency-key': Type.Optional(Type.String()) });

function withKey(message: unknown, key: string | undefined): unknown {
  if (key === undefined || !isObject(message)) return message;
  if ((message.idempotencyKey ?? key) === key) return { ...message, idempotencyKey: key };
  throw invalid([{ path: 'idempotencyKey', message: 'differs from the Idempotency-Key header. Send one of the two.' }]);
}

const keyOf = ({ request }: Call): string | undefined => request.headers['idempotency-key']?.toString();

/** A batch's key stands for those of its messages that have none, each by its position. */
function batchWithKeys(batch: unknown, key: string | undefined): unknown {
  if (key === undefined || !isObject(batch) || !Array.isArray(batch.messages)) return batch;
  const messages = batch.messages.map((each, index) =>
    isObject(each) ? { idempotencyKey: `${key}#${index}`, ...each } : each,
  );
  return { ...batch, messages };
}

export const messageRoutes: Route[] = [
  {
    method: 'POST',
    url: '/v1/messages',
    operationId: 'send',
    summary: 'Queue one message',
    access: 'tenant',
    body: SendRequest,
    headers: KeyHeader,
    status: 202,
    response: MessageView,
    handle: (call) => send(call.service, call.caller, withKey(call.body, keyOf(call))),
  },
  {
    method: 'POST',
    url: '/v1/messages/batch',
    operationId: 'sendBatch',
    summary: 'Queue up to 1,000 messages, all or none',
    access: 'tenant',
    body: SendBatch,
    bodyLimitBytes: 16 * 1024 * 1024,
    headers: KeyHeader,
    status: 202,
    response: Type.Object({ data: Type.Array(MessageView) }),
    handle: async (call) => ({
      data: await sendBatch(call.service, call.caller, batchWithKeys(call.body, keyOf(call))),
    }),
  },
  {
    method: 'GET',
    url: '/v1/messages',
    operationId: 'listMessages',
    summary: 'List messages, newest first',
    access: 'tenant',
    query: MessageQuery,
    response: PageOf(MessageView),
    handle: ({ service, caller, query }) => listMessages(service, caller, query),
  },
  {
    method: 'GET',
    url: '/v1/messages/:id',
    operationId: 'getMessage',
    summary: 'Read one message',
    access: 'tenant',
    response: MessageView,
    handle: ({ service, caller, param }) => getMessage(service, caller, param('id')),
  },
  {
    method: 'POST',
    url: '/v1/messages/:id/cancel',
    operationId: 'cancelMessage',
    summary: 'Skip a queued message',
    access: 'tenant',
    response: MessageView,
    handle: ({ service, caller, param }) => cancelMessage(service, caller, param('id')),
  },
  {
    method: 'POST',
    url: '/v1/messages/:id/retry',
    operationId: 'retryMessage',
    summary: 'Queue a failed, skipped or unknown message again',
    access: 'tenant',
    response: MessageView,
    handle: ({ service, caller, param }) => retryMessage(service, caller, param('id')),
  },
];
