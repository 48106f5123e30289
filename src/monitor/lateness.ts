import { spellDuration, WAITING } from '../core/sentences.js';
import type { Settings } from '../core/settings.js';
import { type Lane, perLane } from '../core/words.js';
import { eachInSlices } from '../runtime/turns.js';
import type { TenantAlert } from './queries/alerts.js';
import type { Bottleneck } from './schemas/status.js';
import type { StreamWait } from './stream-watch.js';

/** A lane that hovers around its target is one episode. */
const ENDS_AFTER_MS = 5000;

/** A time in which one tenant's lane misses its target. The details are those of its oldest stream. */
export interface Episode {
  tenant: string;
  lane: Lane;
  number: string;
  bottleneck: Bottleneck;
  waitMs: number;
  targetWaitMs: number;
  sinceMs: number;
  lastLateMs: number;
}

/** Turns waits into alerts: one when an episode begins, and one when it ends. */
export class Lateness {
  /** To be raised. */
  readonly alerts: TenantAlert[] = [];
  readonly episodes = new Map<string, Episode>();
  /** How many episodes have begun. */
  readonly begun = perLane(() => 0);
  /** Whether, at the last review, something was late that more slots would help. */
  wantsSlots = false;

  /** `waits` has the longest of each tenant in each lane. */
  async review(waits: StreamWait[], { lanes }: Settings, nowMs: number): Promise<void> {
    const late = waits.filter(({ lane, waitMs }) => waitMs > lanes[lane].targetWaitMs);
    this.wantsSlots = late.some(({ cause }) => cause === 'slots');
    await eachInSlices(late, ({ tenant, lane, number, waitMs, cause: bottleneck }) => {
      const name = `${tenant} ${lane}`;
      const known = this.episodes.get(name);
      const { targetWaitMs } = lanes[lane];
      const sinceMs = known?.sinceMs ?? nowMs;
      // Written out, since one that is made by spreading is ten times as slow to read.
      const episode = { tenant, lane, number, bottleneck, waitMs, targetWaitMs, sinceMs, lastLateMs: nowMs };
      this.episodes.set(name, episode);
      if (known) return;
      const details = { tenant, lane, number, bottleneck, waitMs, targetWaitMs };
      this.begun[lane] += 1;
      this.alerts.push({ kind: 'late', message: describeEpisode(episode), ...details });
    });
  }

  endEpisodes(nowMs: number): Promise<void> {
    return eachInSlices(this.episodes, ([name, { tenant, lane, number, bottleneck, sinceMs, lastLateMs }]) => {
      if (nowMs - lastLateMs < ENDS_AFTER_MS) return;
      this.episodes.delete(name);
      const lastedMs = lastLateMs - sinceMs;
      const message = `The ${lane} lane of ${tenant} is no longer late. It was for ${spellDuration(lastedMs)}.`;
      this.alerts.push({ kind: 'late_ended', message, tenant, lane, number, bottleneck, lastedMs });
    });
  }
}

export function describeEpisode({ tenant, lane, number, bottleneck, waitMs, targetWaitMs }: Episode): string {
  return (
    `The ${lane} lane of ${tenant} is late: a message on number ${number} has waited ${spellDuration(waitMs)} ` +
    `${WAITING[bottleneck]}, against a target of ${spellDuration(targetWaitMs)}.`
  );
}
