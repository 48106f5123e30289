import type { CampaignView } from './schemas.js';

// The dashboard bundles this file, so it imports only types.

/** Rows that fairlane has nothing more to do for. Whether they arrived is another matter. */
export function doneOf({ total, counts }: CampaignView): number {
  return total - counts.queued - counts.sending;
}

/** Rows that the provider has taken, and has not failed since. */
export function takenOf({ counts }: Pick<CampaignView, 'counts'>): number {
  return counts.accepted + counts.sent + counts.delivered + counts.read;
}
