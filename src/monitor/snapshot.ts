import { numbersOfAccount } from '../core/lookups.js';
import type { Settings } from '../core/settings.js';
import type { DestinationStatus } from '../features/events/schemas.js';
import type { LowQuality } from '../features/provider/copy.js';
import { mayUse } from '../features/tenants/caller.js';
import type { Backlog } from './backlog.js';
import type { FailingEpisode } from './failures.js';
import type { Episode } from './lateness.js';
import type { Monitor } from './monitor.js';
import type { NodeReport } from './report.js';
import { type Flow, isOf } from './traffic.js';

/** One moment, as one tenant may see it or, without `tenant`, the admin. */
export interface Snapshot {
  monitor: Monitor;
  settings: Settings;
  tenant: string | undefined;
  backlog: Backlog;
  destinations: DestinationStatus[];
  /** The accounts whose templates may be another tenant's, and so go unnamed in alerts. */
  sharedAccounts: Set<string>;
  /** This node's first. */
  reports: NodeReport[];
  second: number;
  flows: Flow[];
  late: Episode[];
  failing: FailingEpisode[];
  lowQuality: LowQuality[];
}

export async function takeSnapshot(monitor: Monitor, tenant: string | undefined): Promise<Snapshot> {
  const [backlog, destinations] = await Promise.all([
    monitor.backlog.read(tenant),
    monitor.engine.store.events.destinations({ tenant }),
  ]);
  const reports = [await monitor.report(tenant), ...monitor.peers.reports];
  const { settings } = monitor.engine;
  const isShared = (account: string): boolean =>
    numbersOfAccount(settings.numbers, account).some(({ tenants }) => tenants.some((other) => other !== tenant));
  const lowQuality = monitor.engine.provider.lowQuality().filter(({ number: name }) => {
    const number = settings.numbers.get(name);
    return number && mayUse(tenant, number);
  });
  const alerted = tenant === undefined ? [] : [...backlog.holds, ...lowQuality];
  return {
    monitor,
    settings,
    tenant,
    backlog,
    destinations,
    sharedAccounts: new Set([...new Set(alerted.map(({ account }) => account))].filter(isShared)),
    reports,
    ...monitor.meter.now(),
    failing: [...monitor.failures.episodes.values()].filter((episode) => isOf(episode, tenant)),
    late: ([] as Episode[])
      .concat(...reports.map(({ episodes }) => episodes))
      .filter((episode) => isOf(episode, tenant)),
    lowQuality,
  };
}
