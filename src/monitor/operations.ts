import { messageRef } from '../features/messages/refs.js';
import { checker } from '../schema/checker.js';
import { operation } from '../service/operation.js';
import { explanationView } from './explanation.js';
import { Explanation } from './schemas/explanation.js';
import { Status, StatusQuery } from './schemas/status.js';
import { takeSnapshot } from './snapshot.js';
import { statusOf } from './status.js';

const checkQuery = checker(StatusQuery);

export const monitorOperations = {
  /** Why a message got its lane, what it waited for, and why it got its slot. */
  explain: operation({
    method: 'GET',
    url: '/v1/messages/:id/explain',
    summary: 'Say why a message got its lane, what it waited for, and why it got its slot',
    access: 'tenant',
    response: Explanation,
    async run({ store, monitor }, caller, id: string): Promise<Explanation> {
      const ref = messageRef(caller, id);
      await monitor.recorder.flush();
      const evidence = await store.monitor.evidence(ref);
      monitor.showWait(evidence.view);
      return explanationView(evidence);
    },
  }),

  status: operation({
    method: 'GET',
    url: '/v1/status',
    summary: 'Lanes, numbers, holds, slots and alerts now',
    access: 'tenant',
    query: StatusQuery,
    response: Status,
    async run({ monitor }, { tenant, key }, query: StatusQuery = {}): Promise<Status> {
      const { history = false } = checkQuery(query);
      return statusOf(await takeSnapshot(monitor, tenant), history, key?.role);
    },
  }),

  /** In Prometheus's text format. */
  metrics: operation({
    method: 'GET',
    url: '/metrics',
    summary: 'Metrics for Prometheus',
    access: 'admin',
    response: 'text/plain',
    toHttp: (body: string) => ({ body, headers: { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' } }),
    // prom-client is loaded only by those who scrape.
    run: async ({ monitor }): Promise<string> => (await import('./metrics.js')).scrape(monitor),
  }),
};
