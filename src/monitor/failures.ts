import { increase } from '../core/collections.js';
import type { TenantAlert } from './queries/alerts.js';
import { PERIOD_SECONDS } from './queries/failures.js';
import type { FailureStatus } from './schemas/status.js';
import type { Flow } from './traffic.js';

/** Five minutes. */
const RECENT_PERIODS = 10;
/** So that a busy number which starts to fail is noticed within a minute. */
const LATEST_PERIODS = 2;
/** An ordinary list with a third of its rows undeliverable stays below this. */
const ALERT_SHARE = 0.5;
const ALERT_COUNT = 10;
const MAX_REASONS = 10;

interface Results {
  total: number;
  failed: Map<string, number> | undefined;
}

/** A time in which most of a tenant's messages on a number fail. */
export interface FailingEpisode {
  tenant: string;
  number: string;
  sinceMs: number;
}

/** The whole cluster's recent failures, as a share of what was sent, and the alerts that follow from them. */
export class RecentFailures {
  readonly episodes = new Map<string, FailingEpisode>();
  /** By period, then by `keyOf`. */
  private readonly periods = new Map<number, Map<string, Results>>();
  /** Those with a failure since the last review. */
  private readonly suspects = new Map<string, Flow>();
  private period = 0;

  add(second: number, flows: Flow[]): void {
    const period = Math.floor(second / PERIOD_SECONDS);
    for (const flow of flows) {
      if (flow.sent > 0) for (const results of this.resultsOf(flow, period)) results.total += flow.sent;
      for (const [reason, count, acceptedIn] of flow.failures ?? []) {
        // One that fails later belongs with those that it was sent with, or a trickle of them would read as 100 %.
        for (const results of this.resultsOf(flow, acceptedIn ?? period)) {
          if (acceptedIn === null) results.total += count;
          results.failed ??= new Map();
          increase(results.failed, reason, count);
        }
        if (flow.tenant) this.suspects.set(keyOf(flow.tenant, flow.number), flow);
      }
    }
  }

  /** Undefined stands for every tenant, or every number. */
  of(tenant: string | undefined, number: string | undefined, periods = RECENT_PERIODS): FailureStatus {
    const [key, reasons] = [keyOf(tenant, number), new Map<string, number>()];
    let [total, failed] = [0, 0];
    for (const [period, all] of this.periods) {
      const results = period > this.period - periods ? all.get(key) : undefined;
      total += results?.total ?? 0;
      for (const [reason, count] of results?.failed ?? []) {
        increase(reasons, reason, count);
        failed += count;
      }
    }
    total = Math.max(total, failed);
    const commonest = [...reasons].sort((a, b) => b[1] - a[1]).slice(0, MAX_REASONS);
    return {
      total,
      failed,
      share: failed / (total || 1),
      reasons: commonest.map(([reason, count]) => ({ reason, count, share: count / total })),
    };
  }

  /** Forgets what is old, and returns an alert for each episode that has begun or ended. */
  review(nowMs: number): (TenantAlert & { number: string })[] {
    this.period = Math.floor(nowMs / 1000 / PERIOD_SECONDS);
    for (const period of this.periods.keys()) if (period <= this.period - RECENT_PERIODS) this.periods.delete(period);

    const alerts: (TenantAlert & { number: string })[] = [];
    for (const [key, { tenant, number }] of this.episodes) {
      // Lower than the share that began it, so that one near the threshold is one episode.
      if (this.worstOf(tenant, number).share > ALERT_SHARE * 0.8) continue;
      this.episodes.delete(key);
      const message = `Messages of ${tenant} on number ${number} are no longer failing.`;
      alerts.push({ kind: 'failing_ended', message, tenant, number });
    }
    for (const [key, { tenant, number }] of this.suspects) {
      const { share, failed, reasons } = this.worstOf(tenant, number);
      if (this.episodes.has(key) || share <= ALERT_SHARE || failed < ALERT_COUNT) continue;
      const episode = { tenant, number, sinceMs: nowMs };
      this.episodes.set(key, episode);
      const reason = reasons[0]?.reason ?? '';
      alerts.push({ kind: 'failing', message: this.describe(episode), tenant, number, share, reason });
    }
    this.suspects.clear();
    return alerts;
  }

  describe({ tenant, number }: FailingEpisode): string {
    const { failed, total, reasons } = this.worstOf(tenant, number);
    const why = reasons[0] ? `, most as ${reasons[0].reason}` : '';
    return `Messages of ${tenant} on number ${number} are failing: ${failed} of the last ${total}${why}.`;
  }

  private worstOf(tenant: string, number: string): FailureStatus {
    const [latest, recent] = [this.of(tenant, number, LATEST_PERIODS), this.of(tenant, number)];
    return latest.failed >= ALERT_COUNT && latest.share > recent.share ? latest : recent;
  }

  /** Each count that the flow is part of. */
  private resultsOf({ tenant, number }: Flow, period: number): Results[] {
    const all = this.periods.get(period) ?? new Map<string, Results>();
    this.periods.set(period, all);
    const own = tenant ? [keyOf(tenant, number), keyOf(tenant), keyOf('', number)] : [];
    return [keyOf(), ...own].map((key) => {
      if (!all.has(key)) all.set(key, { total: 0, failed: undefined });
      return all.get(key) as Results;
    });
  }
}

function keyOf(tenant = '', number = ''): string {
  return `${tenant} ${number}`;
}
