import { heldTemplate, probeDelayMs, TEMPLATE_PAUSED } from '../../core/hold.js';
import { saveCampaign, selectCampaigns } from '../../features/campaigns/queries/records.js';
import type { Transaction } from '../../store/transaction.js';
import { liftHold, placeHold } from './holds.js';
import { wakeWaiting } from './waking.js';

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
  const subjectOn = (name: string): string => heldTemplate(template, tx.settings.numbers.get(name));
  const subject = subjectOn(number);
  await liftHold(tx, { account, scope: 'template', subject });
  if (wasSent) await liftHold(tx, { account, scope: 'templates', subject: '' });
  for (const campaign of await selectCampaigns(tx, `WHERE state = 'paused' ORDER BY id FOR UPDATE`)) {
    if (campaign.pause?.cause !== TEMPLATE_PAUSED || campaign.pause.template !== template) continue;
    if (tx.session.accountOf(campaign.number) !== account || subjectOn(campaign.number) !== subject) continue;
    await saveCampaign(tx, { ...campaign, state: 'running', pause: undefined });
  }
  await wakeWaiting(tx, 'held', (each) => tx.session.accountOf(each) === account);
}
