import { coversNumber, describeHold, type Hold, type HoldName } from '../../core/hold.js';
import { numbersOfAccount } from '../../core/lookups.js';
import { raiseAlert, raiseUnnamedAlert } from '../../features/events/queries/alerts.js';
import { inTexts, type Sql, sql } from '../../store/sql.js';
import type { Transaction } from '../../store/transaction.js';

export interface StoredHold extends Hold {
  probeAtMs: number;
  /** See `confirmationMs`. 0 if the refusal came in the provider's reply. */
  confirmMs: number;
}

const ALL_HOLDS = sql`SELECT account, scope, subject, cause, code, since AS "sinceMs", probe_at AS "probeAtMs",
  confirm_ms AS "confirmMs" FROM holds`;

const named = ({ account, scope, subject }: HoldName): Sql =>
  sql`account = ${account} AND scope = ${scope} AND subject = ${subject}`;

export function allHolds(tx: Transaction): Promise<StoredHold[]> {
  return tx.db.all<StoredHold>(ALL_HOLDS);
}

/** The scheduler knows nothing of templates, so these holds are checked as each attempt begins. */
export function templateHoldsOf(tx: Transaction, accounts: string[]): Promise<StoredHold[]> {
  return tx.db.all<StoredHold>(
    sql`${ALL_HOLDS} WHERE account ${inTexts(accounts)} AND scope IN ('template', 'templates')`,
  );
}

/** Only a new hold raises an alert. */
export async function placeHold(tx: Transaction, hold: StoredHold): Promise<void> {
  const { account, scope, subject, cause, code, sinceMs, confirmMs } = hold;
  const probeAtMs = Math.ceil(hold.probeAtMs);
  const update = sql`UPDATE holds SET cause = ${cause}, code = ${code}, probe_at = ${probeAtMs},
    confirm_ms = ${confirmMs} WHERE ${named(hold)}`;
  if (await tx.db.run(update)) return;
  await tx.db.run(sql`INSERT INTO holds
    VALUES (${account}, ${scope}, ${subject}, ${cause}, ${code}, ${sinceMs}, ${probeAtMs}, ${confirmMs})
    ON CONFLICT DO NOTHING`);
  alertTenants(tx, hold);
}

/** Returns whether there was one. */
export async function liftHold(tx: Transaction, hold: HoldName): Promise<boolean> {
  if (!(await tx.db.run(sql`DELETE FROM holds WHERE ${named(hold)}`))) return false;
  tx.announce({ kind: 'log', level: 'info', message: `The hold on ${describeHold(hold)} has ended.`, fields: {} });
  return true;
}

function alertTenants(tx: Transaction, hold: Hold): void {
  const { account, scope, subject, cause, code } = hold;
  const numbers = numbersOfAccount(tx.settings.numbers, account).filter((number) => coversNumber(hold, number));
  const tenants = new Set(numbers.flatMap((number) => number.tenants));
  const sentence = (name: HoldName): string => `Sending is held on ${describeHold(name)}: ${cause}.`;
  const alert = { kind: 'hold', message: sentence(hold), scope, account, subject, cause, code };
  if (scope !== 'template' || tenants.size <= 1) raiseAlert(tx, tenants, alert);
  else raiseUnnamedAlert(tx, tenants, alert, { subject: '', message: sentence({ ...hold, subject: '' }) });
}
