import { HOUR_MS, MINUTE_MS } from '../../core/time.js';
import type { Context } from '../../runtime/context.js';
import { Repeater } from '../../runtime/repeater.js';
import type { Store } from '../../service/queries/store.js';
import type { Cursor } from './queries/retention/step.js';

type Pass = keyof Store['retention'];

const PASSES_PER_RETENTION = 20;
const SHORTEST_REST_MS = 250;

/** The longest rest between two passes. Each runs by itself, so that a long one holds up no other. */
const LONGEST_REST_MS: Record<Pass, number> = {
  messages: 5 * MINUTE_MS,
  campaigns: 5 * MINUTE_MS,
  events: 5 * MINUTE_MS,
  tables: HOUR_MS,
  aliases: HOUR_MS,
  contents: HOUR_MS,
  media: HOUR_MS,
};

/** The chores that keep the store from growing, one small step at a time. */
export function retentionChores(context: Context): Repeater[] {
  return Object.entries(LONGEST_REST_MS).map(([pass, longestRestMs]) => {
    const restMs = (): number =>
      Math.max(SHORTEST_REST_MS, Math.min(longestRestMs, context.settings.retentionMs / PASSES_PER_RETENTION));
    let cursor: Cursor | null = null;
    return new Repeater(restMs, async () => {
      cursor = await context.store.retention[pass as Pass](cursor);
      return cursor !== null;
    });
  });
}
