import { templateSubject } from '../../../core/hold.js';
import { numbersWithId } from '../../../core/lookups.js';
import type { AccountUpdate } from '../../../core/provider-update.js';
import type { NumberSettings } from '../../../core/settings.js';
import { holdTemplate, reopenTemplate } from '../../../dispatch/queries/template-holds.js';
import type { Transaction } from '../../../store/transaction.js';
import { raiseAlert, raiseUnnamedAlert } from '../../events/queries/alerts.js';

/** `numbers` are all those that the webhook's item concerns. */
export async function applyAccountUpdate(
  tx: Transaction,
  numbers: NumberSettings[],
  update: AccountUpdate,
): Promise<void> {
  for (const { name: number, tenants, wabaId } of numbers) {
    if (update.kind === 'template' && update.usable) await reopenTemplate(tx, number, templateSubject(update), false);
    if (update.kind === 'template' && update.usable === false)
      await holdTemplate(tx, number, templateSubject(update), update.cause);
    if (update.kind === 'trouble') tx.announce({ kind: 'trouble', number, outcome: update.outcome, ageMs: 0 });
    if (update.kind === 'restored') tx.announce({ kind: 'restored', number });
    if (update.kind !== 'advice') continue;
    const alert = { kind: 'provider_notice', message: update.message, number };
    const users = new Set(numbersWithId(tx.settings.numbers, wabaId ?? '').flatMap((each) => each.tenants));
    if (update.unnamed === undefined || users.size === 1) raiseAlert(tx, tenants, alert);
    else raiseUnnamedAlert(tx, tenants, alert, { message: update.unnamed });
  }
}
