import { groupBy, increase } from '../core/collections.js';
import { covers, coversNumber, type Hold, isOnOneNumber } from '../core/hold.js';
import { type Lane, perLane } from '../core/words.js';
import type { Engine } from '../service/engine.js';
import type { DepthCursor, Standing } from './queries/depths.js';
import { top } from './ranking.js';
import { MAX_LISTED } from './schemas/status.js';

/** A backlog that took several pages to read is read again only after the first, and shown until the second. */
const FRESH_MS = 1000;
const USABLE_MS = 5000;

export interface Backlog {
  lanes: Record<Lane, Record<Standing, number>>;
  queuedByTenant: Map<string, number>;
  queuedByNumber: Map<string, number>;
  /** The names with the most queued. */
  fullest: { tenants: string[]; numbers: string[] };
  /** Messages of which nobody knows whether they were sent. */
  unknown: number;
  holds: Hold[];
  /** The holds that bear on a number, those on its account's templates included. */
  holdsOn(number: string): Hold[];
}

/** What the store holds open, for one tenant or for all. */
export class BacklogReader {
  private large: { backlog: Backlog; atMs: number } | undefined;
  private isRefreshing = false;

  constructor(
    private readonly engine: Engine,
    private readonly blockedCampaigns: () => Map<number, unknown>,
  ) {}

  async read(tenant: string | undefined): Promise<Backlog> {
    const ageMs = this.engine.clock.elapsedMs() - (this.large?.atMs ?? -Infinity);
    if (tenant !== undefined || !this.large || ageMs > USABLE_MS) return this.readPages(tenant);
    if (ageMs > FRESH_MS && !this.isRefreshing) void this.refresh();
    return this.large.backlog;
  }

  private async refresh(): Promise<void> {
    this.isRefreshing = true;
    await this.readPages(undefined).catch(() => {});
    this.isRefreshing = false;
  }

  private async readPages(whose: string | undefined): Promise<Backlog> {
    const { store, clock, dispatcher } = this.engine;
    const [holds, unknown] = await Promise.all([store.monitor.holds(), store.monitor.unknown(whose)]);
    const backlog = { ...this.emptyBacklog(holds), unknown };
    const blocked = this.blockedCampaigns();
    let after: DepthCursor | undefined;
    let pages = 0;
    do {
      const { rows, next } = await store.monitor.depths({ tenant: whose, after });
      for (const [tenant, number, lane, campaign, standing, n] of rows) {
        const from = this.engine.settings.numbers.get(number);
        const isHeld =
          blocked.has(campaign) ||
          dispatcher.pauses.covers({ tenant, number, lane }) ||
          (!!from && backlog.holdsOn(number).some((hold) => covers(hold, from, lane)));
        backlog.lanes[lane][standing === 'ready' && isHeld ? 'held' : standing] += n;
        if (standing === 'inFlight') continue;
        increase(backlog.queuedByTenant, tenant, n);
        increase(backlog.queuedByNumber, number, n);
      }
      after = next;
      pages += 1;
    } while (after);
    backlog.fullest = { tenants: fullestOf(backlog.queuedByTenant), numbers: fullestOf(backlog.queuedByNumber) };
    if (whose === undefined) this.large = pages > 1 ? { backlog, atMs: clock.elapsedMs() } : undefined;
    return backlog;
  }

  private emptyBacklog(holds: Hold[]): Omit<Backlog, 'unknown'> {
    const { numbers } = this.engine.settings;
    const byOwner = groupBy(holds, (hold) => (isOnOneNumber(hold) ? `number ${hold.subject}` : hold.account));
    return {
      lanes: perLane(() => ({ ready: 0, backingOff: 0, scheduled: 0, held: 0, inFlight: 0 })),
      queuedByTenant: new Map(),
      queuedByNumber: new Map(),
      fullest: { tenants: [], numbers: [] },
      holds,
      holdsOn(name) {
        const number = holds.length > 0 && numbers.get(name);
        if (!number) return [];
        const near = [...(byOwner.get(`number ${name}`) ?? []), ...(byOwner.get(number.account) ?? [])];
        return near.filter((hold) => coversNumber(hold, number));
      },
    };
  }
}

function fullestOf(queued: Map<string, number>): string[] {
  return top(queued, MAX_LISTED, ([, count]) => count).map(([name]) => name);
}
