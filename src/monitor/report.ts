import type { Block } from '../core/campaign.js';
import { isOnOneNumber } from '../core/hold.js';
import { numbersOfAccount } from '../core/lookups.js';
import type { NumberSettings } from '../core/settings.js';
import { type Lane, perLane } from '../core/words.js';
import type { Engine } from '../service/engine.js';
import type { Episode } from './lateness.js';
import { obstacleAt } from './obstacles.js';
import type { NodeStatus, QueueStatus } from './schemas/status.js';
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

/** The numbers on which something is happening, so that a report need not look at ten thousand quiet ones. */
export class ActiveNumbers {
  private readonly names = new Set<string>();

  constructor(private readonly engine: Engine) {}

  note(things: Iterable<{ number: string }>): void {
    for (const { number } of things) this.names.add(number);
  }

  /** Also forgets those that have come to rest. */
  reports(concerns: (number: NumberSettings) => boolean): NumberReport[] {
    const { dispatcher, settings } = this.engine;
    for (const { hold } of dispatcher.holds.all()) {
      if (isOnOneNumber(hold)) this.names.add(hold.subject);
      else for (const { name } of numbersOfAccount(settings.numbers, hold.account)) this.names.add(name);
    }
    const reports: NumberReport[] = [];
    for (const name of this.names) {
      const number = settings.numbers.get(name);
      if (number && !concerns(number)) continue;
      const report = number && dispatcher.sendingFor.has(number.account) && this.reportOn(number);
      if (report) reports.push(report);
      else this.names.delete(name);
    }
    return reports;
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
