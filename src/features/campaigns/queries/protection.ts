import { wentBeforeResume } from '../../../core/campaign.js';
import {
  failedShareOf,
  pauseForFailures,
  pauseForOptOuts,
  pauseForQuality,
} from '../../../core/campaign-protection.js';
import type { Message } from '../../../core/message.js';
import type { TemplateName } from '../../../core/provider-facts.js';
import { selectMessages } from '../../../store/messages/select.js';
import { type Procedure, procedure } from '../../../store/procedure.js';
import type { MessageObserver } from '../../../store/session.js';
import { indexedBy, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { counted, countersOf } from './counters.js';
import { campaignsWhere, lockCampaign, pauseCampaign } from './records.js';
import { rowCountOf } from './rows.js';

const background = { background: true };
/** A look at this many rows settles it for a campaign that is doing well. */
const FIRST_LOOK = 20;
const CAMPAIGNS_AT_ONCE = 20;
const MAX_STREAMS_WATCHED = 10_000;

/** Failures since each stream was last judged. It only prompts a look at what is stored, so a rollback does no harm. */
class UnjudgedFailures extends Map<number, { failures: number; lastId: number }> {}

export const noteFailures: MessageObserver = (tx, before, after) => {
  if (after.state !== 'failed' || after.laneReason !== 'campaign' || before?.state === 'failed') return;
  const recent = tx.session.memory(UnjudgedFailures);
  const { failures = 0, lastId = 0 } = recent.get(after.stream) ?? {};
  const seen = { failures: failures + 1, lastId: Math.max(lastId, after.id) };
  if (recent.size > MAX_STREAMS_WATCHED) recent.clear();
  recent.set(after.stream, seen);
  if (seen.failures < tx.settings.autoPause.sample / 2) return;
  recent.delete(after.stream);
  tx.later(checkFailures, { ...tx.session.streams.get(after.stream), lastId: seen.lastId });
};

/** Rows are judged in the order of their sending, since webhooks may bring a day's failures in one burst. */
const checkFailures = procedure(async (tx, stream: { id: number; campaign: number; lastId: number }): Promise<void> => {
  const { autoPause } = tx.settings;
  const lastRows = async (limit: number): Promise<Message[]> => {
    const ids = sql`SELECT id FROM messages ${indexedBy('messages_by_stream')}
      WHERE stream = ${stream.id} AND id <= ${stream.lastId} ORDER BY stream DESC, id DESC LIMIT ${limit}`;
    return selectMessages(tx, (await tx.db.tuples<[number]>(ids)).flat());
  };
  const glance = failedShareOf(await lastRows(2 * FIRST_LOOK), FIRST_LOOK);
  if (glance !== undefined && glance < autoPause.failureShare / 2) return;
  // Skipped rows and those in flight lie between the ones that count.
  const rows = await lastRows(3 * autoPause.sample);
  const pause = pauseForFailures(rows, autoPause);
  const campaign = pause && (await lockCampaign(tx, stream.campaign));
  const last = rows.find(({ id }) => id === stream.lastId);
  if (pause && campaign?.state === 'running' && !(last && wentBeforeResume(campaign, last)))
    await pauseCampaign(tx, stream.campaign, pause);
}, background);

export const checkOptOuts = procedure(async (tx, id: number): Promise<void> => {
  const campaign = await lockCampaign(tx, id);
  if (campaign?.state !== 'running') return;
  const totals = {
    sent: await rowCountOf(tx, campaign, 'sent'),
    optedOut: counted(await countersOf(tx, [id]), 'opted_out'),
  };
  const pause = pauseForOptOuts(campaign, totals, tx.settings.autoPause);
  if (pause) await pauseCampaign(tx, id, pause);
}, background);

/** For the moment at which a template turns red. A campaign that is resumed after that goes on. */
export async function pauseForRedQuality(tx: Transaction, number: string, template: TemplateName): Promise<void> {
  // In the same commit, since a repeat of the news would be ignored.
  if (tx.settings.autoPause.redQuality) await pauseUsersOf.run(tx, [{ number, template, afterId: 0 }]);
}

const pauseUsersOf: Procedure<{ number: string; template: TemplateName; afterId: number }, void> = procedure(
  async (tx, step) => {
    const { number, template, afterId } = step;
    const page = await campaignsWhere(
      tx,
      sql`WHERE state = 'running' AND number = ${number} AND id > ${afterId} ORDER BY id LIMIT ${CAMPAIGNS_AT_ONCE}`,
    );
    for (const { id, templates = [] } of page) {
      const usesIt = templates.some(({ name, language }) => name === template.name && language === template.language);
      if (usesIt) await pauseCampaign(tx, id, pauseForQuality(template.name));
    }
    const last = page[CAMPAIGNS_AT_ONCE - 1];
    if (last) tx.later(pauseUsersOf, { ...step, afterId: last.id });
  },
  background,
);
