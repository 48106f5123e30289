import { setTimeout as sleep } from 'node:timers/promises';
import { FairlaneError } from '../../core/refusal.js';
import type { CampaignView } from '../../shapes/campaign.js';
import { type Client, path } from '../client.js';
import { Live } from '../output/live.js';
import { describeProgress, doneOf } from './describe.js';

const POLL_MS = 250;
const RATE_OVER_MS = 5000;
/** Long enough for the daemon to restart. */
const PATIENCE_MS = 60_000;

/** Shows progress until the campaign ends or pauses. */
export async function follow(client: Client, first: CampaignView): Promise<CampaignView> {
  const live = new Live();
  let campaign = first;
  let marks = [{ atMs: performance.now(), done: doneOf(first) }];
  let heardAtMs = performance.now();
  try {
    while (campaign.state === 'running' || campaign.state === 'scheduled' || campaign.counts.sending > 0) {
      await sleep(POLL_MS);
      const seen = await client.get<CampaignView>(path`/v1/campaigns/${first.id}`).catch((error: FairlaneError) => {
        if (error.retryable && performance.now() - heardAtMs < PATIENCE_MS) return undefined;
        // Not retryable: to run `send` again would reach everyone twice.
        const advice = `${first.id} is stored and goes on with the daemon, so do not send the file again.`;
        throw new FairlaneError('conflict', `${error.message} ${advice}`);
      });
      if (!seen) continue;
      campaign = seen;
      heardAtMs = performance.now();
      const mark = { atMs: heardAtMs, done: doneOf(campaign) };
      const [oldest = mark] = marks;
      const seconds = (mark.atMs - oldest.atMs) / 1000;
      live.update(describeProgress(campaign, seconds < 1 ? undefined : Math.max(0, mark.done - oldest.done) / seconds));
      marks = [...marks.filter(({ atMs }) => atMs > mark.atMs - RATE_OVER_MS), mark];
    }
  } finally {
    live.clear();
  }
  return campaign;
}

/** To skip someone who opted out is no failure. */
export function wentWell({ state, counts, reasons }: CampaignView): boolean {
  return state === 'finished' && counts.failed + counts.skipped + counts.unknown === (reasons.opted_out ?? 0);
}
