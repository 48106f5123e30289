import type { Caller } from '../intake/caller.js';
import { look, statusOf } from '../monitor/status.js';
import { checker } from '../schema/checker.js';
import { type Status, StatusQuery } from '../shapes/status.js';
import type { Service } from './service.js';

const checkQuery = checker(StatusQuery);

export async function getStatus({ monitor }: Service, { tenant }: Caller, query: unknown): Promise<Status> {
  const { history = false } = checkQuery(query);
  return statusOf(await look(monitor, tenant), history);
}

/** prom-client is loaded only by those who scrape. */
export async function getMetrics({ monitor }: Service): Promise<string> {
  return (await import('../monitor/metrics.js')).scrape(monitor);
}
