import type { Transaction } from '../transaction.js';
import { emitEvent } from './outbox.js';

/** Something that a person should look at. It never holds a phone number or a message's text. */
export interface Alert {
  kind: string;
  message: string;
  [detail: string]: string | number | null;
}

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
