import type { Block } from '../core/campaign.js';
import { numbersOfTenant } from '../core/lookups.js';
import type { NumberSettings, Settings } from '../core/settings.js';
import { type Lane, perLane } from '../core/words.js';
import type { Engine } from '../runtime/engine.js';
import type { NodeStatus, QueueStatus } from '../shapes/status.js';
import type { Episode } from './lateness.js';
import { obstacleAt } from './obstacles.js';
import type { StreamWait } from './stream-watch.js';

export interface NumberReport {
  name: string;
  limit: number;
  used: number;
  obstacles: Record<Lane, Block | undefined>;
}

/** What only the node that sends for an account knows of it. It goes to the other nodes as JSON. */
export interface NodeReport {
  node: Omit<NodeStatus, 'self'>;
  /** Those that are not at rest. */
  numbers: NumberReport[];
  waits: StreamWait[];
  blocks: [campaign: number, Block][];
  episodes: Episode[];
  queues: QueueStatus[];
}

/** Those that a tenant may send from, or all. */
export function numbersOf({ numbers }: Settings, tenant: string | undefined): NumberSettings[] {
  return tenant === undefined ? [...numbers.values()] : numbersOfTenant(numbers, tenant);
}

export function numberReports(engine: Engine, numbers: NumberSettings[]): NumberReport[] {
  const { scheduler, sendingFor } = engine.dispatcher;
  const nowMs = engine.clock.elapsedMs();
  const reports: NumberReport[] = [];
  for (const { name, account, rate } of numbers) {
    const desk = scheduler.numbers.get(name);
    if (!desk) continue;
    const limit = desk.tokens.limit(nowMs);
    const used = desk.tokens.usedLastSecond(nowMs);
    const isAtRest = used === 0 && limit === rate && desk.waitingLanes === 0 && desk.stopsOn('bulk').length === 0;
    if (isAtRest || !sendingFor.has(account)) continue;
    const obstacles = perLane((lane) => obstacleAt(engine, desk, lane));
    reports.push({ name, limit: limit < rate ? Math.floor(limit * 10) / 10 : rate, used, obstacles });
  }
  return reports;
}
