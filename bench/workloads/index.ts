import type { Api } from '../harness/api.js';
import * as campaigns from './campaigns.js';
import * as reading from './reading.js';
import * as sending from './sending.js';
import * as statuses from './statuses.js';

/** What a user's program does. Each is written once, and runs over HTTP or beside `start()`. */
const WORKLOADS = { ...sending, ...campaigns, ...reading, ...statuses };

type Workloads = typeof WORKLOADS;
export type WorkloadName = keyof Workloads;

export type RunWorkload = <Name extends WorkloadName>(
  name: Name,
  input?: Parameters<Workloads[Name]>[1],
) => ReturnType<Workloads[Name]>;

export function runnerOn(api: Api): RunWorkload {
  return (name, input) => WORKLOADS[name](api, input as never) as never;
}
