import type { TemplateName } from '../../../core/provider-facts.js';
import type { NumberSettings } from '../../../core/settings.js';
import type { Transaction } from '../../../store/transaction.js';
import { raiseAlert, raiseUnnamedAlert } from '../../events/queries/alerts.js';

/** `numbers` are those of the template's WABA. `change` completes "The template …". */
export function alertOfTemplate(
  tx: Transaction,
  numbers: NumberSettings[],
  { name, language }: TemplateName,
  change: string,
  fields: { kind: string; quality?: string | null },
): void {
  const isShared = new Set(numbers.flatMap(({ tenants }) => tenants)).size > 1;
  for (const { name: number, tenants } of numbers) {
    const alert = { ...fields, message: `The template ${name} (${language}) ${change}.`, number };
    if (isShared) raiseUnnamedAlert(tx, tenants, alert, { message: `A template ${change}.` });
    else raiseAlert(tx, tenants, alert);
  }
}
