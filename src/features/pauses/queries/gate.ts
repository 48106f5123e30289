import { PauseSet } from '../../../core/pause.js';
import type { OpenGate } from '../../../dispatch/queries/admission/gate.js';
import { pausesFor } from './pauses.js';

/** The scheduler hears of a pause a moment late, so the commit that begins attempts has the last say. */
export const pauses: OpenGate = async (tx, candidates) => {
  const paused = new PauseSet(await pausesFor(tx, [...new Set(candidates.map(({ stream }) => stream.tenant))]));
  if (paused.all.length === 0) return undefined;
  return {
    check: ({ stream }) => (paused.covers(stream) ? { kind: 'block', block: { reason: 'paused' } } : undefined),
  };
};
