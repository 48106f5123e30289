import { endedUndelivered } from '../../../core/admission/limits.js';
import { awaitsCategory, classify, isListedCritical, type LaneEvidence } from '../../../core/classify.js';
import { fallBack, hasUnusedFallback, WINDOW_CLOSED } from '../../../core/fallback.js';
import type { Message } from '../../../core/message.js';
import { remember } from '../../../core/transitions.js';
import type { RowWrite } from '../../../store/database.js';
import type { MessageObserver } from '../../../store/session.js';
import { inTexts, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { UNREACHABLE_REASONS } from '../../../whatsapp/errors.js';
import { categoryOf } from '../../consent/queries/categories.js';
import { Deletions } from '../../consent/queries/deletions.js';
import { peopleOf } from '../../consent/queries/opt-outs.js';
import { awaitCategory } from './unknown-category.js';

const ALLOW: RowWrite = { kind: 'delete', table: 'fallbacks', columns: { contact: 'text', number: 'text' } };
const RELEASE: RowWrite = { kind: 'delete', table: 'fallbacks', columns: { contact: 'text', message: 'int' } };

/** Changes no row if the conversation has had its fallback. Its key settles a race between nodes. */
const claim = (aliases: string[], number: string, tenant: string, { id, contact }: Message, nowMs: number): Sql =>
  sql`INSERT INTO fallbacks SELECT ${contact}, ${number}, ${tenant}, CAST(${id} AS BIGINT), CAST(${nowMs} AS BIGINT)
    WHERE NOT EXISTS (SELECT 1 FROM fallbacks WHERE contact ${inTexts(aliases)} AND number = ${number} AND tenant = ${tenant})
    ON CONFLICT DO NOTHING`;

export function mayFallBack(before: Message, settled: Message): boolean {
  return settled.reason === WINDOW_CLOSED && before.state !== 'failed' && hasUnusedFallback(settled);
}

/** For a message of which `mayFallBack` holds. One fallback goes to a conversation until the customer writes again. */
export async function withFallback(tx: Transaction, failed: Message): Promise<Message> {
  const from = tx.session.streams.get(failed.stream);
  const { number, tenant } = from;
  const [aliases = []] = await peopleOf(tx, number, [failed.contact]);
  if (!(await tx.db.run(claim(aliases, number, tenant, failed, tx.nowMs)))) return failed;

  const template = failed.details.fallback?.template as string;
  const category = await categoryOf(tx, number, template);
  const evidence: LaneEvidence = {
    requestedLane: failed.laneReason === 'requested' ? from.lane : undefined,
    isTemplate: true,
    isListed: isListedCritical(tx.settings.tenants.get(tenant), template),
    category,
    inBatch: failed.inBatch === true,
    windowIsOpen: false,
    hasReplyBudget: false,
  };
  const { lane, reason, kind } = classify(evidence);
  if (awaitsCategory(evidence)) awaitCategory(tx, number, template, failed.id);
  const stream = await tx.session.streams.ensure(tx.db, { ...from, lane, kind });
  const laneTtlMs = tx.settings.lanes[lane].ttlMs;
  const lastUrgentAttempt = from.lane === 'bulk' ? undefined : failed.history.attempts.at(-1)?.number;
  return fallBack(
    remember(failed, { lastUrgentAttempt }),
    { stream: stream.id, laneReason: reason, category, laneTtlMs },
    tx.nowMs,
  );
}

/** The customer wrote, so the next time that their window closes, a fallback may go again. */
export async function allowFallback(tx: Transaction, number: string, contact: string): Promise<void> {
  const [aliases = []] = await peopleOf(tx, number, [contact]);
  await tx.db.write(
    ALLOW,
    aliases.map((alias) => [alias, number]),
  );
}

/** A fallback that never reached the person does not count as the conversation's one, unless the next would fare no better. */
export const releaseUndeliveredFallback: MessageObserver = (tx, before, after) => {
  if (
    before &&
    after.details.replacedContent &&
    endedUndelivered(before, after) &&
    !UNREACHABLE_REASONS.includes(after.reason ?? '')
  )
    tx.collector(Deletions).add(RELEASE, [after.contact, after.id]);
};
