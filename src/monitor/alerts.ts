import { describeHold, type Hold, isOnOneNumber } from '../core/hold.js';
import { isoTime } from '../core/time.js';
import type { LowQuality } from '../features/provider/copy.js';
import type { FailingEpisode } from './failures.js';
import { describeEpisode, type Episode } from './lateness.js';
import { top } from './ranking.js';
import { type AlertStatus, type HoldStatus, MAX_LISTED } from './schemas/status.js';
import type { Snapshot } from './snapshot.js';

export const STORE_DAMAGED = 'The store is damaged. What can be read is still sent. Restore a backup, and restart.';

const OF_NOTHING = { tenant: null, lane: null, number: null, bottleneck: null };

/** The alerts that have not ended, the gravest kinds first, and how many there are in all. */
export function alertsOf(snapshot: Snapshot, holds: Hold[]): { listed: AlertStatus[]; total: number } {
  const { monitor, failing, late, lowQuality } = snapshot;
  const since = monitor.damagedSince();
  const damage: AlertStatus[] = since ? [{ ...OF_NOTHING, kind: 'store_damaged', message: STORE_DAMAGED, since }] : [];
  const listed = [
    ...damage,
    ...holds.slice(0, MAX_LISTED).map((hold) => holdAlert(snapshot, hold)),
    ...failing.slice(0, MAX_LISTED).map((episode) => failingAlert(snapshot, episode)),
    ...top(late, MAX_LISTED, ({ waitMs, targetWaitMs }) => waitMs / targetWaitMs).map(lateAlert),
    ...top(lowQuality, MAX_LISTED, ({ quality }) => Number(quality === 'red')).map((low) =>
      qualityAlert(snapshot, low),
    ),
  ];
  const total = damage.length + holds.length + failing.length + late.length + lowQuality.length;
  return { listed: listed.slice(0, MAX_LISTED), total };
}

export function holdStatus(
  { sharedAccounts }: Snapshot,
  { sinceMs, scope, account, cause, code, ...hold }: Hold,
): HoldStatus {
  const isHidden = scope === 'template' && sharedAccounts.has(account);
  const subject = isHidden ? '' : hold.subject;
  const what = describeHold({ scope, account, subject });
  const message = `Sending is held on ${what}: ${cause}.`;
  return { scope, account, subject, cause, code, since: isoTime(sinceMs), message };
}

function holdAlert(snapshot: Snapshot, hold: Hold): AlertStatus {
  const { message, since } = holdStatus(snapshot, hold);
  const number = isOnOneNumber(hold) ? hold.subject : null;
  return { kind: 'hold', message, since, tenant: null, lane: null, number, bottleneck: 'held' };
}

function failingAlert({ monitor }: Snapshot, episode: FailingEpisode): AlertStatus {
  const { tenant, number, sinceMs } = episode;
  const message = monitor.failures.describe(episode);
  return { kind: 'failing', message, since: isoTime(sinceMs), tenant, lane: null, number, bottleneck: null };
}

function lateAlert(episode: Episode): AlertStatus {
  const { tenant, lane, number, bottleneck, sinceMs } = episode;
  return { kind: 'late', message: describeEpisode(episode), since: isoTime(sinceMs), tenant, lane, number, bottleneck };
}

function qualityAlert(
  { sharedAccounts }: Snapshot,
  { number, account, template, quality, sinceMs }: LowQuality,
): AlertStatus {
  const named = sharedAccounts.has(account) ? 'a template' : `template ${template}`;
  const what = template === null ? `number ${number}` : `${named} of number ${number}`;
  const message = `The provider rates the quality of ${what} ${quality}. Send less marketing, to people who expect it.`;
  return { ...OF_NOTHING, kind: 'quality', message, since: isoTime(sinceMs), number };
}
