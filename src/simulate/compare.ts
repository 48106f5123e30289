import { LANES, type Lane, perLane } from '../core/words.js';
import { type Setup, Simulation } from './run.js';
import { summarizeWaits, type Waits } from './waits.js';
import type { Source, Workload } from './workload.js';

export type Policy = Setup['policy'] | 'fifo';

export interface Result extends Waits {
  policy: Policy;
  /** When its last message left, from the start. */
  finishedAtMs: number;
}

/** One tenant's messages in one lane, under each policy. */
export interface Comparison {
  lane: Lane;
  tenant: string;
  messages: number;
  results: Result[];
}

/** Runs the workload to its end once for each policy. The most urgent lane comes first. */
export function compare(workload: Workload, policies: Policy[]): Comparison[] {
  const rows = perLane(() => new Map<string, Comparison>());
  for (const policy of policies) {
    for (const { lane, tenant, waitsMs, lastMs } of run(workload, policy)) {
      const row = rows[lane].get(tenant) ?? { lane, tenant, messages: waitsMs.length, results: [] };
      row.results.push({ policy, ...summarizeWaits(waitsMs), finishedAtMs: Math.round(lastMs) });
      rows[lane].set(tenant, row);
    }
  }
  return LANES.flatMap((lane) => [...rows[lane].values()]);
}

interface Tally {
  lane: Lane;
  tenant: string;
  waitsMs: number[];
  lastMs: number;
}

function run({ setup, sources }: Workload, policy: Policy): Tally[] {
  const tallies = perLane(
    (lane) =>
      new Map(setup.tenants.map(({ name }): [string, Tally] => [name, { lane, tenant: name, waitsMs: [], lastMs: 0 }])),
  );
  const rules = policy === 'fifo' ? { fifo: true } : { policy };
  const simulation = new Simulation({ ...setup, ...rules }, ({ work, queuedAtMs, atMs }) => {
    const tally = tallies[work.lane].get(work.tenant) as Tally;
    tally.waitsMs.push(atMs - queuedAtMs);
    tally.lastMs = atMs;
  });
  for (const source of sources) arrive(simulation, source, 0);
  simulation.advance(Infinity);
  return LANES.flatMap((lane) => [...tallies[lane].values()]).filter(({ waitsMs }) => waitsMs.length > 0);
}

function arrive(simulation: Simulation, source: Source, index: number): void {
  if (index === source.times) return;
  simulation.at(source.atMs + index * source.everyMs, () => {
    simulation.enqueue(source.work);
    arrive(simulation, source, index + 1);
  });
}
