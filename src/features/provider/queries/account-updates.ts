import { templateSubject } from '../../../core/hold.js';
import { type AccountUpdate, isOldNews, type TemplateUpdate } from '../../../core/provider-update.js';
import type { NumberSettings } from '../../../core/settings.js';
import { isoTime } from '../../../core/time.js';
import { holdTemplate, noteReinstatement, reopenTemplate } from '../../../dispatch/queries/template-holds.js';
import type { Transaction } from '../../../store/transaction.js';
import { raiseAlert } from '../../events/queries/alerts.js';
import { alertOfTemplate } from './alerts.js';
import { saveLimit, selectKnown } from './numbers.js';
import { applyTemplateUpdate, isListed } from './templates.js';

/** `numbers` are all those that the webhook's item concerns. */
export async function applyAccountUpdate(
  tx: Transaction,
  numbers: NumberSettings[],
  update: AccountUpdate,
  atMs: number,
): Promise<void> {
  if (numbers.length === 0) return;
  const isOld = isOldNews(atMs, tx.nowMs);
  switch (update.kind) {
    case 'template':
      return changeTemplate(tx, numbers, update, atMs);
    case 'limit':
      if (!isOld) advise(tx, numbers, `The messaging limit is now ${update.messagingLimit ?? 'unlimited'}.`);
      return saveLimit(tx, numbers, update.messagingLimit, atMs);
    case 'number': {
      const named = await numbersNamed(tx, numbers, update.phoneNumber);
      for (const { name } of named) tx.announce({ kind: 'lookUp', number: name });
      return advise(tx, named, `Meta reported ${update.event} for a number.`);
    }
    case 'trouble':
      // If it still holds, the next refusal says so.
      if (isOld)
        return advise(tx, numbers, `${update.outcome.error.message} at ${isoTime(atMs)}. See WhatsApp Manager.`);
      for (const { name } of numbers) tx.announce({ kind: 'trouble', number: name, outcome: update.outcome, ageMs: 0 });
      return;
    case 'restored':
      for (const { name } of numbers) tx.announce({ kind: 'restored', number: name });
      return;
    case 'advice':
      if (!update.template) return advise(tx, numbers, update.message);
      return alertOfTemplate(tx, numbers, update.template, update.message, { kind: 'provider_notice' });
  }
}

async function changeTemplate(
  tx: Transaction,
  numbers: NumberSettings[],
  update: TemplateUpdate,
  atMs: number,
): Promise<void> {
  const { usable, cause, change } = update;
  const [first, ...others] = numbers as [NumberSettings, ...NumberSettings[]];
  const { wabaId } = first;
  const isOld = isOldNews(atMs, tx.nowMs);
  if (isOld && wabaId !== undefined && (await isListed(tx, wabaId))) {
    // Only a look-up may stop or allow sends. A rejection or a pause is taken for its event, which gives the reason.
    const { status } = change;
    if (usable) for (const { name } of numbers) await noteReinstatement(tx, name, templateSubject(update), atMs);
    else if (status && status !== 'deleted')
      await applyTemplateUpdate(tx, wabaId, [first, ...others], { ...update, change: { status } }, atMs);
    return tx.announce({ kind: 'lookUp', number: first.name, template: update.name, isOwed: true });
  }
  if (wabaId !== undefined) await applyTemplateUpdate(tx, wabaId, [first, ...others], update, atMs);
  for (const { name } of usable === undefined ? [] : numbers) {
    if (usable) await reopenTemplate(tx, name, templateSubject(update), false);
    else if (!isOld) await holdTemplate(tx, name, templateSubject(update), cause);
  }
}

/** All of them, unless one is known to be this phone number. */
async function numbersNamed(tx: Transaction, numbers: NumberSettings[], phoneNumber: string | undefined) {
  const ids = numbers.map(({ phoneNumberId }) => phoneNumberId);
  const known = await selectKnown(tx, ids);
  const named = numbers.filter(({ phoneNumberId }) => known.get(phoneNumberId)?.facts?.phoneNumber === phoneNumber);
  return named.length > 0 ? named : numbers;
}

function advise(tx: Transaction, numbers: NumberSettings[], message: string): void {
  for (const { name, tenants } of numbers) raiseAlert(tx, tenants, { kind: 'provider_notice', message, number: name });
}
