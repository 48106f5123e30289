import type { Block } from '../core/campaign.js';
import { LANES, type Lane } from '../core/words.js';
import type { Store } from '../service/queries/store.js';
import { MAX_REPORTED, type NodeReport, type NumberReport } from './report.js';
import type { StreamWait } from './stream-watch.js';
import { busiest, type Flow } from './traffic.js';

/** Each second is published this many times, since the nodes do not read in step. */
const SECONDS_PUBLISHED = 5;

interface Publication extends NodeReport {
  seconds: [second: number, flows: Flow[]][];
}

/** The other nodes of a shared store, as of their last reports. */
export class Peers {
  reports: NodeReport[] = [];
  numbers = new Map<string, NumberReport>();
  blocks = new Map<number, Block>();
  private readonly ownSeconds: Publication['seconds'] = [];
  /** By node, the last second that was added to the traffic. */
  private readonly heardUntil = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly addFlows: (second: number, flows: Flow[]) => void,
  ) {}

  share(second: number, flows: Flow[]): void {
    if (this.ownSeconds.push([second, busiest(flows, MAX_REPORTED)]) > SECONDS_PUBLISHED) this.ownSeconds.shift();
  }

  async exchange(own: NodeReport): Promise<void> {
    const texts = await this.store.monitor.exchangeReports(JSON.stringify(this.publicationOf(own)));
    const reports = texts.map((text) => JSON.parse(text) as Publication);
    for (const { node, seconds } of reports) {
      for (const [second, flows] of seconds) {
        if (second <= (this.heardUntil.get(node.id) ?? 0)) continue;
        this.addFlows(second, flows);
        this.heardUntil.set(node.id, second);
      }
    }
    this.reports = reports;
    this.numbers = new Map(reports.flatMap(({ numbers }) => numbers.map((number) => [number.name, number])));
    this.blocks = new Map(reports.flatMap(({ blocks }) => blocks));
  }

  private publicationOf({ waits, blocks, quotaWaits, episodes, ...whole }: NodeReport): Publication {
    const longestIn = (lane: Lane): StreamWait[] =>
      waits
        .filter((wait) => wait.lane === lane)
        .sort((a, b) => b.waitMs - a.waitMs)
        .slice(0, MAX_REPORTED);
    return {
      ...whole,
      waits: LANES.flatMap(longestIn),
      blocks: blocks.slice(0, MAX_REPORTED),
      quotaWaits: quotaWaits.slice(0, MAX_REPORTED),
      episodes: episodes.slice(0, MAX_REPORTED),
      seconds: this.ownSeconds,
    };
  }
}
