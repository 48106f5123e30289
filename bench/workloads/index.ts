import type { Api } from '../harness/api.js';
import * as sending from './sending.js';

/** What a user's program does. Each is written once, and runs over HTTP or beside `start()`. */
const WORKLOADS = { ...sending };

type Workloads = typeof WORKLOADS;
export type WorkloadName = keyof Workloads;

export type RunWorkload = <Name extends WorkloadName>(
  name: Name,
  input?: Parameters<Workloads[Name]>[1],
) => ReturnType<Workloads[Name]>;

export function runnerOn(api: Api): RunWorkload {
  return (name, input) => WORKLOADS[name](api, input as never) as never;
}
