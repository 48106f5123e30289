import { setTimeout as sleep } from 'node:timers/promises';
import type { FairlaneError } from '../../../core/refusal.js';
import { doneOf } from '../../../features/campaigns/progress.js';
import type { CampaignView } from '../../../features/campaigns/schemas.js';
import { type Client, path } from '../client.js';
import { EXIT } from '../exit-codes.js';
import { Live } from '../output/live.js';
import { note } from '../output/print.js';
import { describeProgress } from './describe.js';

const POLL_MS = 250;
const RATE_OVER_MS = 5000;
/** Long enough for the daemon to restart. */
const PATIENCE_MS = 60_000;

/** Shows progress until the campaign ends or pauses, or the daemon is lost. Returns it as last seen. */
export async function follow(client: Client, first: CampaignView): Promise<CampaignView> {
  const live = new Live();
  let campaign = first;
  let marks = [{ atMs: performance.now(), done: doneOf(first) }];
  let heardAtMs = performance.now();
  while (isUnderWay(campaign) || campaign.counts.sending > 0) {
    await sleep(POLL_MS);
    try {
      campaign = await client.get<CampaignView>(path`/v1/campaigns/${first.id}`);
    } catch (error) {
      const { retryable, message } = error as FairlaneError;
      if (retryable && performance.now() - heardAtMs < PATIENCE_MS) continue;
      live.clear();
      note(message, `${first.id} is stored and goes on with the daemon, so do not send the file again.`);
      break;
    }
    heardAtMs = performance.now();
    const mark = { atMs: heardAtMs, done: doneOf(campaign) };
    const [oldest = mark] = marks;
    const seconds = (mark.atMs - oldest.atMs) / 1000;
    live.update(describeProgress(campaign, seconds < 1 ? undefined : Math.max(0, mark.done - oldest.done) / seconds));
    marks = [...marks.filter(({ atMs }) => atMs > mark.atMs - RATE_OVER_MS), mark];
  }
  live.clear();
  return campaign;
}

/** For a campaign that was followed. To skip someone who opted out, or was messaged too recently, is no failure. */
export function exitCodeAfter(campaign: CampaignView): number {
  const { state, counts, reasons } = campaign;
  if (isUnderWay(campaign) || state === 'paused') return EXIT.pending;
  const missed =
    counts.failed + counts.skipped + counts.unknown - (reasons.opted_out ?? 0) - (reasons.frequency_cap ?? 0);
  return state === 'finished' && missed === 0 ? 0 : EXIT.failed;
}

function isUnderWay({ state }: CampaignView): boolean {
  return state === 'running' || state === 'scheduled';
}
