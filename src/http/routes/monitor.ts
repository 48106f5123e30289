import { explain } from '../../api/explain.js';
import { getMetrics, getStatus } from '../../api/status.js';
import { Explanation } from '../../shapes/explanation.js';
import { Status, StatusQuery } from '../../shapes/status.js';
import type { Route } from '../route.js';

export const monitorRoutes: Route[] = [
  {
    method: 'GET',
    url: '/v1/messages/:id/explain',
    operationId: 'explain',
    summary: 'Say why a message got its lane, what it waited for, and why it got its slot',
    access: 'tenant',
    response: Explanation,
    handle: ({ service, caller, param }) => explain(service, caller, param('id')),
  },
  {
    method: 'GET',
    url: '/v1/status',
    operationId: 'status',
    summary: 'Lanes, numbers, holds, slots and alerts now',
    access: 'tenant',
    query: StatusQuery,
    response: Status,
    handle: ({ service, caller, query }) => getStatus(service, caller, query),
  },
  {
    method: 'GET',
    url: '/metrics',
    operationId: 'metrics',
    summary: 'Metrics for Prometheus',
    access: 'admin',
    response: 'text/plain',
    async handle({ service, reply }) {
      const text = await getMetrics(service);
      reply.type('text/plain; version=0.0.4; charset=utf-8');
      return text;
    },
  },
];
