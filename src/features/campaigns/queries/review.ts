import type { Campaign } from '../../../core/campaign.js';
import { addressOf } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import type { Category } from '../../../core/words.js';
import { countryOf } from '../../../recipients/phones/contact.js';
import { selectMessages } from '../../../store/messages/select.js';
import { LONG_RUNNING, procedure } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { skipReasonsOf } from '../../consent/queries/review.js';
import { Windows } from '../../conversations/queries/windows.js';
import type { CampaignReview } from '../schemas.js';
import { leftOutOf } from './left-out.js';
import { type CampaignRef, findCampaign } from './records.js';
import { addedRowsOf, countsOf, firstIdAfter, topIdOf, valuesOf } from './rows.js';

/** About 5 ms of work. */
const CHUNK = 300;

export type Omission = CampaignReview['examples'][number];

const SKIP_MESSAGES = {
  opted_out: 'This person has opted out.',
  frequency_cap: 'This person got a marketing message too recently.',
};

export interface ReviewPlan extends CampaignRef {
  category: Category | undefined;
  /** When it would begin to send. */
  atMs: number;
}

/** What would become of some rows. */
export interface Screening {
  skipped: Omission[];
  /** The others, by country. */
  reached: Record<string, { windowOpen: number; windowClosed: number }>;
}

export const screenPage = procedure(async (tx, step: ReviewPlan & { afterId: number }) => {
  const campaign = await findCampaign(tx, step);
  const { rows, next } = await addedRowsOf(tx, campaign, step.afterId, CHUNK);
  const queued = rows.filter(({ state }) => state === 'queued');
  const people = queued.map(({ details, contact }): [number, string] => [details.row ?? 0, contact]);
  return { ...(await screen(tx, campaign, step, people)), next };
}, LONG_RUNNING);

/** For a dry run, whose rows are not stored. */
export const screenRows = procedure(
  async (tx, step: ReviewPlan & { rows: [row: number, contact: string][] }) =>
    screen(tx, await findCampaign(tx, step), step, step.rows),
  LONG_RUNNING,
);

async function screen(
  tx: Transaction,
  { tenant, number }: Campaign,
  { category, atMs }: ReviewPlan,
  rows: [number, string][],
): Promise<Screening> {
  const conversations = rows.map(([row, contact]) => ({ row, number, contact }));
  const windows = await Windows.load(tx, conversations);
  const people = conversations.map((each) => windows.aliasesIn(each));
  const reasons = await skipReasonsOf(tx, { tenant, number, category, atMs }, people);
  const { skipped, reached }: Screening = { skipped: [], reached: {} };
  for (const [index, conversation] of conversations.entries()) {
    const { row, contact } = conversation;
    const reason = reasons[index];
    if (reason) {
      skipped.push({ row, to: addressOf(contact), reason, column: '', message: SKIP_MESSAGES[reason] });
      continue;
    }
    const country = countryOf(contact) ?? 'unknown';
    reached[country] ??= { windowOpen: 0, windowClosed: 0 };
    reached[country][windows.isOpen(conversation, atMs) ? 'windowOpen' : 'windowClosed'] += 1;
  }
  return { skipped, reached };
}

export const firstLeftOut = procedure(async (tx, input: CampaignRef & { limit: number }): Promise<Omission[]> => {
  const rows = await leftOutOf(tx, await findCampaign(tx, input), 0, input.limit);
  return rows.map(({ row, to, reason, column, message }) => ({ row, to, reason, column, message }));
}, LONG_RUNNING);

/** One recipient of the latest file, by default the first. */
export const rowAt = procedure(async (tx, input: CampaignRef & { row: number | undefined }) => {
  const campaign = await findCampaign(tx, input);
  const { row: wanted = 0 } = input;
  const startId = campaign.lastFileAfterId ?? campaign.rowsAfterId;
  const firstAfter = async (id: number) => (await selectMessages(tx, await firstIdAfter(tx, campaign, id)))[0];
  const topId = topIdOf(await countsOf(tx, [campaign.id]));
  // Rows rise with ids, so this bisects for the last id that lies before the row.
  let before = startId;
  for (let beyond = wanted ? topId + 1 : before; beyond - before > 1; ) {
    const middle = before + Math.floor((beyond - before) / 2);
    const found = await firstAfter(middle - 1);
    if (found && (found.details.row ?? 0) < wanted) before = found.id;
    else beyond = middle;
  }
  const message = await firstAfter(before);
  const row = message?.details.row ?? 0;
  if (!message && !wanted) return undefined;
  if (!message || (wanted && row !== wanted)) {
    const leftOut = (await leftOutOf(tx, campaign, before, CHUNK)).find((each) => each.row === wanted);
    const cause = leftOut ? `was left out. ${leftOut.message}` : 'is not a recipient of the latest file.';
    throw new FairlaneError('not_found', `Row ${wanted} ${cause}`);
  }
  const next = (await firstAfter(message.id))?.details.row ?? null;
  return { row, to: addressOf(message.contact), values: valuesOf(message), next };
}, LONG_RUNNING);
