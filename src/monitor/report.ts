import type { Block } from '../core/campaign.js';
import { isOnOneNumber } from '../core/hold.js';
import { numbersOfAccount } from '../core/lookups.js';
import type { NumberSettings } from '../core/settings.js';
import { type Lane, perLane } from '../core/words.js';
import type { QuotaWait } from '../dispatch/read-ahead.js';
import { mayUse } from '../features/tenants/caller.js';
import { eachInSlices } from '../runtime/turns.js';
import type { Engine } from '../service/engine.js';
import type { Episode } from './lateness.js';
import { obstacleAt } from './obstacles.js';
import { TROUBLE, top } from './ranking.js';
import type { NodeStatus, QueueStatus } from './schemas/status.js';
import type { StreamWait } from './stream-watch.js';

/** Of each list in a report, so that its size does not follow the number of tenants. */
export const MAX_REPORTED = 500;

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
  quotaWaits: QuotaWait[];
  episodes: Episode[];
  queues: QueueStatus[];
}

/** The numbers on which something is happening, so that a report need not look at ten thousand quiet ones. */
export class ActiveNumbers {
  private readonly names = new Set<string>();

  constructor(private readonly engine: Engine) {}

  note({ number }: { number: string }): void {
    this.names.add(number);
  }

  /** The troubled and the busiest. Also forgets those that have come to rest. */
  async reports(tenant: string | undefined): Promise<NumberReport[]> {
    const { dispatcher, settings } = this.engine;
    await eachInSlices(dispatcher.holds.all(), ({ hold }) => {
      if (isOnOneNumber(hold)) this.names.add(hold.subject);
      else for (const { name } of numbersOfAccount(settings.numbers, hold.account)) this.names.add(name);
    });
    const scored: [score: number, NumberReport][] = [];
    await eachInSlices(this.names, (name) => {
      const number = settings.numbers.get(name);
      if (number && !mayUse(tenant, number)) return;
      const report = number && dispatcher.sendingFor.has(number.account) && this.reportOn(number);
      if (!report) return void this.names.delete(name);
      const isTroubled = report.obstacles.bulk?.reason === 'held' || report.limit < number.rate;
      scored.push([report.used + Number(isTroubled) * TROUBLE, report]);
    });
    return top(scored, MAX_REPORTED, ([score]) => score).map(([, report]) => report);
  }

  private reportOn({ name, rate }: NumberSettings): NumberReport | undefined {
    const scheduled = this.engine.dispatcher.scheduler.numbers.get(name);
    if (!scheduled) return undefined;
    const nowMs = this.engine.clock.elapsedMs();
    const limit = scheduled.tokens.limit(nowMs);
    const used = scheduled.tokens.usedLastSecond(nowMs);
    const isBusy = used > 0 || scheduled.slots.total > 0 || scheduled.waitingLanes !== 0;
    if (!isBusy && limit === rate && scheduled.holdsOn('bulk').length === 0) return undefined;
    const obstacles = perLane((lane) => obstacleAt(this.engine, scheduled, lane));
    return { name, limit: limit < rate ? Math.floor(limit * 10) / 10 : rate, used, obstacles };
  }
}
