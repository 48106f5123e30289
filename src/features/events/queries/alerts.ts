import type { Transaction } from '../../../store/transaction.js';
import type { Alert } from '../schemas.js';
import { emitEvent } from './log.js';

export function raiseAlert(
  tx: Transaction,
  tenants: Iterable<string>,
  alert: Alert,
  level: 'warn' | 'info' = 'warn',
): void {
  for (const tenant of new Set(tenants)) emitEvent(tx, tenant, 'alert', alert);
  const { message, ...fields } = alert;
  tx.announce({ kind: 'log', level, message, fields: { alert: fields } });
}

/** A template's name is its tenant's business, and we do not know which of several that is. Only the log names it. */
export function raiseUnnamedAlert(
  tx: Transaction,
  tenants: Iterable<string>,
  alert: Alert,
  unnamed: Partial<Alert>,
): void {
  raiseAlert(tx, [], alert);
  for (const tenant of new Set(tenants)) emitEvent(tx, tenant, 'alert', { ...alert, ...unnamed });
}
