import { covers, heldTemplate, probeDelayMs, TEMPLATE_PAUSED } from '../../core/hold.js';
import { numbersOfAccount } from '../../core/lookups.js';
import type { NumberSettings } from '../../core/settings.js';
import { MINUTE_MS } from '../../core/time.js';
import { resumeAfterTemplate } from '../../features/campaigns/queries/records.js';
import { sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';
import { liftHold, placeHold, templateHoldsOf } from './holds.js';
import { wakeWaiting } from './waking.js';

/** A little under the time between routine listings. */
const REOPEN_EVERY_MS = 50 * MINUTE_MS;

/** When the provider last said that a template may be used on a number. Its webhooks come in any order. */
export async function reinstatedAtMs({ db }: Transaction, number: string, template: string): Promise<number> {
  const [row] = await db.tuples<[number]>(
    sql`SELECT at FROM reinstatements WHERE number = ${number} AND template = ${template}`,
  );
  return row?.[0] ?? 0;
}

export async function noteReinstatement({ db }: Transaction, number: string, template: string, atMs: number) {
  await db.run(sql`INSERT INTO reinstatements VALUES (${number}, ${template}, ${atMs})
    ON CONFLICT (number, template) DO UPDATE SET at = excluded.at WHERE excluded.at > reinstatements.at`);
}

/** The provider has said so by webhook. Campaigns pause when their next row meets it. */
export async function holdTemplate(tx: Transaction, number: string, template: string, cause: string): Promise<void> {
  const account = tx.session.accountOf(number);
  const subject = heldTemplate(template, tx.settings.numbers.get(number));
  const hold = { account, scope: 'template', subject, cause, code: null, sinceMs: tx.nowMs } as const;
  await placeHold(tx, { ...hold, probeAtMs: tx.nowMs + probeDelayMs(hold, tx.nowMs), confirmMs: 0 });
}

/** `wasSent` means that the provider took a message, which also ends a hold on all the account's templates. */
export async function reopenTemplate(
  tx: Transaction,
  number: string,
  template: string,
  wasSent: boolean,
): Promise<void> {
  const account = tx.session.accountOf(number);
  const subject = heldTemplate(template, tx.settings.numbers.get(number));
  const lifted = [await liftHold(tx, { account, scope: 'template', subject })];
  // It may have been held before the number's WABA was known.
  if (subject !== template) lifted.push(await liftHold(tx, { account, scope: 'template', subject: template }));
  if (wasSent) lifted.push(await liftHold(tx, { account, scope: 'templates', subject: '' }));
  else await noteReinstatement(tx, number, template, tx.nowMs);
  const users = numbersOfAccount(tx.settings.numbers, account).filter(
    (each) => heldTemplate(template, each) === subject,
  );
  await resumeAfterTemplate(
    tx,
    template,
    users.map(({ name }) => name),
  );
  if (lifted.includes(true))
    await wakeWaiting(tx, 'held', (each) => (tx.session.accountOf(each.number) === account ? Infinity : 0));
}

/**
 * A hold that came by webhook outlasts an accepted probe, which may yet be refused in the same way. It ends at the
 * probe's first status or, should webhooks have stopped, at the next accepted probe.
 */
export async function noteTakenProbe(
  tx: Transaction,
  number: NumberSettings,
  template: string,
  probe: { sentAtMs: number; hasStatus: boolean },
): Promise<void> {
  const holds = (await templateHoldsOf(tx, [number.account])).filter((hold) =>
    covers(hold, number, 'bulk', [template]),
  );
  // A probe says nothing of a hold that came after it.
  if (holds.some(({ sinceMs }) => sinceMs > probe.sentAtMs)) return;
  const unconfirmed = probe.hasStatus ? [] : holds.filter(({ confirmMs }) => confirmMs > 0);
  for (const hold of unconfirmed) await placeHold(tx, { ...hold, confirmMs: 0 });
  if (unconfirmed.length === 0) await reopenTemplate(tx, number.name, template, true);
}

/**
 * For templates that the provider lists as approved. A late refusal may have held one, and a paused campaign sends no
 * probe. The provider may also refuse what it lists, so one that was refused after a recent reopening stays held.
 */
export async function reopenIfHeld(
  tx: Transaction,
  number: NumberSettings,
  templates: string[],
  beforeMs: number,
): Promise<void> {
  for (const hold of await templateHoldsOf(tx, [number.account])) {
    if (hold.cause !== TEMPLATE_PAUSED || hold.sinceMs > beforeMs) continue;
    const template = templates.find((each) => covers(hold, number, 'bulk', [each]));
    if (!template) continue;
    const atMs = await reinstatedAtMs(tx, number.name, template);
    if (atMs > hold.sinceMs || atMs <= tx.nowMs - REOPEN_EVERY_MS)
      await reopenTemplate(tx, number.name, template, false);
  }
}
