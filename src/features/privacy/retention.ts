import type { Context } from '../../runtime/context.js';
import { Repeater } from '../../runtime/repeater.js';
import type { Store } from '../../service/queries/store.js';
import type { Cursor } from './queries/retention/step.js';

type Pass = keyof Store['retention'];

const ROUNDS_PER_RETENTION = 20;
const SHORTEST_REST_MS = 250;
const MINUTE_MS = 60_000;

/** Each runs by itself, so that a long pass over one table holds up no other. Its passes run in order. */
const ROUNDS: { passes: Pass[]; longestRestMs: number }[] = [
  { passes: ['messages'], longestRestMs: 5 * MINUTE_MS },
  { passes: ['campaigns'], longestRestMs: 5 * MINUTE_MS },
  {
    passes: ['windows', 'replies', 'takeovers', 'inboundSeen', 'dailyRecipients', 'dailyUsage'],
    longestRestMs: 60 * MINUTE_MS,
  },
  { passes: ['optOuts', 'aliases'], longestRestMs: 60 * MINUTE_MS },
  { passes: ['outbox', 'uploads', 'media', 'counts', 'streams'], longestRestMs: 60 * MINUTE_MS },
];

/** The chores that keep the store from growing, one small step at a time. */
export function retentionChores(context: Context): Repeater[] {
  return ROUNDS.map(({ passes, longestRestMs }) => {
    const restMs = (): number =>
      Math.max(SHORTEST_REST_MS, Math.min(longestRestMs, context.settings.retentionMs / ROUNDS_PER_RETENTION));
    let index = 0;
    let cursor: Cursor | null = null;
    return new Repeater(restMs, async () => {
      cursor = await context.store.retention[passes[index] as Pass](cursor);
      if (cursor === null) index = (index + 1) % passes.length;
      return cursor !== null || index > 0;
    });
  });
}
