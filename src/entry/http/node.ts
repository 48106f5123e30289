import { Type } from '@sinclair/typebox';
import { FairlaneError } from '../../core/refusal.js';
import { STORE_DAMAGED } from '../../monitor/alerts.js';
import type { HttpRoute } from './route.js';

const Ok = Type.Object({ ok: Type.Boolean() });

export const nodeRoutes: HttpRoute[] = [
  {
    method: 'GET',
    url: '/healthz',
    operationId: 'health',
    summary: 'Whether the process is alive',
    access: 'public',
    response: Ok,
    handle: () => ({ ok: true }),
  },
  {
    method: 'GET',
    url: '/readyz',
    operationId: 'readiness',
    summary: 'Whether it can take messages',
    access: 'public',
    response: Ok,
    handle({ service }) {
      if (service.engine.client.damaged) throw new FairlaneError('unavailable', STORE_DAMAGED);
      if (!service.isReady) throw new FairlaneError('unavailable', 'The store is failing. The log has the cause.');
      return { ok: true };
    },
  },
  {
    method: 'GET',
    url: '/openapi.json',
    operationId: 'describeApi',
    summary: 'This description',
    access: 'public',
    response: Type.Object({}, { additionalProperties: true }),
    handle: ({ request }) => request.server.swagger(),
  },
];
