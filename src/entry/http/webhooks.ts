import { Type } from '@sinclair/typebox';
import { answerHandshake, MAX_WEBHOOK_BYTES, receiveWebhook } from '../../features/webhooks/operations.js';
import type { HttpRoute } from './route.js';

export const webhookRoutes: HttpRoute[] = [
  {
    method: 'GET',
    url: '/webhooks/:app',
    operationId: 'verifyWebhook',
    summary: 'Answer the provider’s handshake',
    access: 'public',
    query: Type.Object({
      'hub.mode': Type.String(),
      'hub.verify_token': Type.String(),
      'hub.challenge': Type.String(),
    }),
    response: 'text/plain',
    handle: ({ service, param, query }) => answerHandshake(service, param('app'), query),
  },
  {
    method: 'POST',
    url: '/webhooks/:app',
    operationId: 'receiveWebhook',
    summary: 'Take a signed webhook from the provider',
    access: 'public',
    body: 'bytes',
    bodyLimitBytes: MAX_WEBHOOK_BYTES,
    headers: Type.Object({ 'x-hub-signature-256': Type.String() }),
    response: 'text/plain',
    handle: ({ service, param, body, request }) =>
      receiveWebhook(service, {
        app: param('app'),
        body: (body as Buffer | undefined) ?? Buffer.alloc(0),
        signature: request.headers['x-hub-signature-256']?.toString(),
      }),
  },
];
