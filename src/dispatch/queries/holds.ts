import { type Hold, isOnOneNumber } from '../../core/hold.js';
import { raiseAlert, raiseUnnamedAlert } from '../../features/events/queries/alerts.js';
import type { Transaction } from '../../store/transaction.js';

export type HoldName = Pick<Hold, 'account' | 'scope' | 'subject'>;
export type StoredHold = Hold & { probeAtMs: number };

const SELECT = 'SELECT account, scope, subject, cause, code, since AS "sinceMs", probe_at AS "probeAtMs" FROM holds';
const NAMED = 'account = ? AND scope = ? AND subject = ?';

export function allHolds(tx: Transaction): Promise<StoredHold[]> {
  return tx.db.all<StoredHold>(SELECT);
}

/** The scheduler knows nothing of templates, so these holds are checked as each attempt begins. */
export function templateHoldsOf(tx: Transaction, accounts: string[]): Promise<StoredHold[]> {
  return tx.db.all<StoredHold>(`${SELECT} WHERE account IN :texts AND scope IN ('template', 'templates')`, accounts);
}

export async function placeHold(tx: Transaction, hold: StoredHold): Promise<void> {
  const { account, scope, subject, cause, code, sinceMs } = hold;
  const probeAtMs = Math.ceil(hold.probeAtMs);
  const update = `UPDATE holds SET cause = ?, code = ?, probe_at = ? WHERE ${NAMED}`;
  if (await tx.db.run(update, cause, code, probeAtMs, account, scope, subject)) return;
  const insert = 'INSERT INTO holds VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING';
  await tx.db.run(insert, account, scope, subject, cause, code, sinceMs, probeAtMs);

  const numbers = [...tx.settings.numbers.values()].filter((each) =>
    isOnOneNumber(hold) ? each.name === subject : each.account === account,
  );
  const tenants = new Set(numbers.flatMap((number) => number.tenants));
  const alert = {
    kind: 'hold',
    message: `Sending is held on ${describeHold(hold)}: ${cause}.`,
    scope,
    account,
    subject,
    cause,
    code,
  };
  if (scope !== 'template' || tenants.size <= 1) return raiseAlert(tx, tenants, alert);
  const message = `Sending is held on ${describeHold({ ...hold, subject: '' })}: ${cause}.`;
  raiseUnnamedAlert(tx, tenants, alert, { subject: '', message });
}

export async function liftHold(tx: Transaction, hold: HoldName): Promise<void> {
  if (await tx.db.run(`DELETE FROM holds WHERE ${NAMED}`, hold.account, hold.scope, hold.subject)) {
    tx.announce({ kind: 'log', level: 'info', message: `The hold on ${describeHold(hold)} has ended.`, fields: {} });
  }
}

export function describeHold({ account, scope, subject }: HoldName): string {
  const names: Record<Hold['scope'], string> = {
    account: `account ${account}`,
    number: `number ${subject}`,
    outreach: `all but the replies of number ${subject}`,
    template: subject ? `template ${subject}` : `a template of account ${account}`,
    templates: `the templates of account ${account}`,
  };
  return names[scope];
}
