import type { LaneSettings } from '../core/settings.js';
import type { Lane } from '../core/words.js';
import type { Audit } from './audit.js';
import { DEFAULTS } from './defaults.js';
import { parsePortion } from './entries.js';
import type { LaneConfig } from './schema.js';

export function laneOf(lane: Lane, config: LaneConfig, audit: Audit): LaneSettings {
  const path = `lanes.${lane}`;
  const defaults = DEFAULTS.lanes[lane];
  const promoteAfter = config.promoteAfter ?? defaults.promoteAfter;
  return {
    weight: config.weight ?? defaults.weight,
    reservedSlots: parsePortion(config.reservedSlots ?? defaults.reservedSlots),
    ttlMs: audit.durationMs(`${path}.ttl`, config.ttl ?? defaults.ttl),
    targetWaitMs: audit.durationMs(`${path}.targetWait`, config.targetWait ?? defaults.targetWait),
    retry: retryOf(lane, config.retry ?? {}, audit),
    onUnknown: config.onUnknown ?? DEFAULTS.onUnknown,
    promoteAfterMs: promoteAfter === undefined ? undefined : audit.durationMs(`${path}.promoteAfter`, promoteAfter),
  };
}

function retryOf(lane: Lane, retry: NonNullable<LaneConfig['retry']>, audit: Audit): LaneSettings['retry'] {
  const path = `lanes.${lane}.retry`;
  const defaults = DEFAULTS.lanes[lane].retry;
  const attempts = retry.attempts ?? defaults.attempts;
  const firstMs = audit.durationMs(`${path}.first`, retry.first ?? defaults.first);
  const maxMs = audit.durationMs(`${path}.max`, retry.max ?? defaults.max);
  // A default gives way to what was written.
  if (retry.first === undefined) return { attempts, firstMs: Math.min(firstMs, maxMs), maxMs };
  if (retry.max === undefined) return { attempts, firstMs, maxMs: Math.max(firstMs, maxMs) };
  if (firstMs > maxMs) audit.report(`${path}.max`, `is shorter than ${path}.first. Write ${retry.first} or more.`);
  return { attempts, firstMs, maxMs };
}
