import { heldTemplate, probeDelayMs } from '../../core/hold.js';
import { numbersOfAccount } from '../../core/lookups.js';
import { lastAttemptMs, type Message } from '../../core/message.js';
import { RecentMap } from '../../core/recent-map.js';
import { resumeAfterTemplate } from '../../features/campaigns/queries/records.js';
import type { Transaction } from '../../store/transaction.js';
import { liftHold, placeHold } from './holds.js';
import { WOKEN_AT_ONCE, wakeWaiting } from './waking.js';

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
  await placeHold(tx, { ...hold, probeAtMs: tx.nowMs + probeDelayMs(hold, tx.nowMs) });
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
  await liftHold(tx, { account, scope: 'template', subject });
  // It may have been held before the number's WABA was known.
  if (subject !== template) await liftHold(tx, { account, scope: 'template', subject: template });
  if (wasSent) await liftHold(tx, { account, scope: 'templates', subject: '' });
  else tx.session.memory(Reinstated).set(`${number} ${template}`, tx.nowMs);
  const users = numbersOfAccount(tx.settings.numbers, account).filter(
    (each) => heldTemplate(template, each) === subject,
  );
  await resumeAfterTemplate(
    tx,
    template,
    users.map(({ name }) => name),
  );
  await wakeWaiting(tx, 'held', (each) => (tx.session.accountOf(each.number) === account ? WOKEN_AT_ONCE : 0));
}
