import type { Draft } from '../../../core/draft.js';
import { FairlaneError, type RefusalData } from '../../../core/refusal.js';
import { queuedByTenant } from '../../../store/messages/counts.js';
import { LOOK_UP, merged, procedure } from '../../../store/procedure.js';
import { enqueue, queuing } from '../../messages/queries/enqueue.js';

/** `known` is for one whose idempotency key already names a message. */
export type Taken = 'stored' | 'known' | RefusalData;

/** How many more messages the tenant may queue. */
export const room = procedure(
  async ({ db, settings }, tenant: string): Promise<number> => {
    const queued = (await queuedByTenant(db, [tenant])).get(tenant) ?? 0;
    return Math.max(0, (settings.tenants.get(tenant)?.maxQueued ?? 0) - queued);
  },
  { ...LOOK_UP, owner: (tenant) => tenant },
);

/** Stores one tenant's drafts in order. Each is classified, and may be refused, as if it had come alone. */
export const take = merged(
  async (tx, runs: Draft[][]): Promise<Taken[][]> => {
    const submissions = runs.flat().map((draft) => ({ drafts: [draft], inBatch: false, pastMaxQueued: true }));
    const taken = (await enqueue.run(tx, submissions)).map((result): Taken => {
      if (result instanceof FairlaneError) return result.toJSON();
      return Array.isArray(result[0]) ? 'stored' : 'known';
    });
    return runs.map(({ length }) => taken.splice(0, length));
  },
  queuing((drafts: Draft[]) => drafts),
);
