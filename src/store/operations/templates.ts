import { probeDelayMs, TEMPLATE_PAUSED } from '../../core/hold.js';
import { saveCampaign, selectCampaigns } from '../records/campaigns.js';
import { liftHold, placeHold } from '../records/holds.js';
import type { Transaction } from '../transaction.js';
import { wakeWaiting } from './waking.js';

/** The provider has said so by webhook. Campaigns pause when their next row meets it. */
export async function holdTemplate(tx: Transaction, account: string, subject: string, cause: string): Promise<void> {
  const hold = { account, scope: 'template', subject, cause, code: null, sinceMs: tx.nowMs } as const;
  await placeHold(tx, { ...hold, probeAtMs: tx.nowMs + probeDelayMs(hold, tx.nowMs) });
}

/** `wasSent` means that the provider took a message, which also ends a hold on all the account's templates. */
export async function reopenTemplate(
  tx: Transaction,
  account: string,
  subject: string,
  wasSent: boolean,
): Promise<void> {
  await liftHold(tx, { account, scope: 'template', subject });
  if (wasSent) await liftHold(tx, { account, scope: 'templates', subject: '' });
  for (const campaign of await selectCampaigns(tx, `WHERE state = 'paused' ORDER BY id FOR UPDATE`)) {
    const { pause, number } = campaign;
    if (pause?.cause !== TEMPLATE_PAUSED || pause.template !== subject || tx.session.accountOf(number) !== account)
      continue;
    await saveCampaign(tx, { ...campaign, state: 'running', pause: undefined });
  }
  await wakeWaiting(tx, 'held', (number) => tx.session.accountOf(number) === account);
}
