import { covers, heldTemplate, probeDelayMs, TEMPLATE_PAUSED } from '../../core/hold.js';
import { numbersOfAccount } from '../../core/lookups.js';
import { lastAttemptMs, type Message } from '../../core/message.js';
import { RecentMap } from '../../core/recent-map.js';
import type { NumberSettings } from '../../core/settings.js';
import { resumeAfterTemplate } from '../../features/campaigns/queries/records.js';
import type { Transaction } from '../../store/transaction.js';
import { liftHold, placeHold, templateHoldsOf } from './holds.js';
import { wakeWaiting } from './waking.js';

/** By number and template, when this node last heard from the provider that it may be used. */
class Reinstated extends RecentMap<string, number> {
  constructor() {
    super(10_000);
  }
}

/** After fairlane has been down, the provider's webhooks come in any order. */
export function wentBeforeReinstatement(tx: Transaction, number: string, template: string, message: Message): boolean {
  return lastAttemptMs(message) < (tx.session.memory(Reinstated).get(`${number} ${template}`) ?? 0);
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
  else tx.session.memory(Reinstated).set(`${number} ${template}`, tx.nowMs);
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
 * probe's `sent` status or, should webhooks have stopped, at the next accepted probe.
 */
export async function noteAcceptedProbe(tx: Transaction, number: NumberSettings, template: string): Promise<void> {
  const holds = await templateHoldsOf(tx, [number.account]);
  const unconfirmed = holds.filter((hold) => hold.confirmMs > 0 && covers(hold, number, 'bulk', [template]));
  for (const hold of unconfirmed) await placeHold(tx, { ...hold, confirmMs: 0 });
  if (unconfirmed.length === 0) await reopenTemplate(tx, number.name, template, true);
}

/** For templates that the provider lists as approved. A late refusal may have held one, and a paused campaign sends no probe. */
export async function reopenIfHeld(
  tx: Transaction,
  number: NumberSettings,
  templates: string[],
  beforeMs: number,
): Promise<void> {
  for (const hold of await templateHoldsOf(tx, [number.account])) {
    if (hold.cause !== TEMPLATE_PAUSED || hold.sinceMs > beforeMs) continue;
    const template = templates.find((each) => covers(hold, number, 'bulk', [each]));
    if (template) await reopenTemplate(tx, number.name, template, false);
  }
}
