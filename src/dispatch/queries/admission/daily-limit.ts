import { leavesTheDayAtMs } from '../../../core/forecast.js';
import { type AccountSettings, portionOf } from '../../../core/settings.js';
import { Windows } from '../../../features/conversations/queries/windows.js';
import type { RowWrite } from '../../../store/database.js';
import { type Candidate, type OpenGate, templateIn, waitFor } from './gate.js';

const RECHECK_MS = 3_600_000;

const COUNT: RowWrite = {
  kind: 'insert',
  table: 'daily_recipients',
  columns: { contact: 'text', account: 'text', frees_at: 'int' },
  onConflict: '(contact, account) DO UPDATE SET frees_at = excluded.frees_at',
};
const ADD_USAGE: RowWrite = {
  kind: 'insert',
  table: 'daily_usage',
  columns: { account: 'text', frees_at: 'int', n: 'int' },
  onConflict: '(account, frees_at) DO UPDATE SET n = daily_usage.n + excluded.n',
};

/** How many people a day an account may reach. Campaigns leave the reserve to login codes and the like. */
export function dailyAllowance(
  { dailyRecipients = Infinity, dailyReserve }: AccountSettings,
  forCampaign: boolean,
): number {
  if (!forCampaign || dailyRecipients === Infinity) return dailyRecipients;
  return Math.max(0, dailyRecipients - Math.round(portionOf(dailyReserve, dailyRecipients)));
}

/** The provider's messaging limit: distinct people sent a template outside their window, over a rolling day. */
export const dailyLimit: OpenGate = async (tx, candidates) => {
  const accountOf = ({ number }: Candidate): AccountSettings =>
    tx.settings.accounts.get(number.account) as AccountSettings;
  const conversationOf = ({ number, message }: Candidate) => ({ number: number.name, contact: message.contact });
  const templates = candidates.filter(
    (each) => accountOf(each).dailyRecipients !== undefined && templateIn(each.content),
  );
  if (templates.length === 0) return undefined;
  const windows = await Windows.load(tx, templates.map(conversationOf));
  const outreach = new Set(templates.filter((each) => !windows.isOpen(conversationOf(each), tx.nowMs)));

  const usageSql = `SELECT account, CAST(SUM(n) AS BIGINT) AS used, MIN(frees_at) AS "freesAtMs" FROM daily_usage
    WHERE account IN :texts AND frees_at > ? AND n > 0 GROUP BY account`;
  const accounts = [...new Set(templates.map(({ number }) => number.account))];
  const rows = await tx.db.all<{ account: string; used: number; freesAtMs: number }>(usageSql, accounts, tx.nowMs);
  const freesAtMs = leavesTheDayAtMs(tx.nowMs);
  const usage = new Map(
    accounts.map((account) => [account, rows.find((row) => row.account === account) ?? { used: 0, freesAtMs }]),
  );

  const countedSql = `SELECT contact || ' ' || account, frees_at FROM daily_recipients WHERE contact IN :texts AND frees_at > ?`;
  const counted = new Map(
    await tx.db.tuples<[string, number]>(
      countedSql,
      templates.flatMap(({ aliases }) => aliases),
      tx.nowMs,
    ),
  );
  const countedAs = ({ aliases, number }: Candidate) =>
    aliases.find((alias) => counted.has(`${alias} ${number.account}`));

  const recipients: [string, string, number][] = [];
  const changes = new Map<string, [string, number, number]>();
  const change = (account: string, atMs: number, n: number): void => {
    changes.set(`${account} ${atMs}`, [account, atMs, (changes.get(`${account} ${atMs}`)?.[2] ?? 0) + n]);
  };

  return {
    check(candidate) {
      const day = usage.get(candidate.number.account);
      if (!day || !outreach.has(candidate) || countedAs(candidate)) return undefined;
      const isFull = day.used >= dailyAllowance(accountOf(candidate), candidate.campaign !== undefined);
      // Not to the very end, so that a limit that has been raised meanwhile is noticed.
      return isFull ? waitFor(candidate, 'daily_limit', Math.min(day.freesAtMs, tx.nowMs + RECHECK_MS)) : undefined;
    },
    admit(candidate) {
      const { account } = candidate.number;
      const day = usage.get(account);
      if (!day || !outreach.has(candidate)) return;
      const contact = countedAs(candidate) ?? (candidate.aliases[0] as string);
      const beforeMs = counted.get(`${contact} ${account}`);
      if (beforeMs === freesAtMs) return;
      if (beforeMs === undefined) day.used += 1;
      else change(account, beforeMs, -1);
      change(account, freesAtMs, 1);
      counted.set(`${contact} ${account}`, freesAtMs);
      recipients.push([contact, account, freesAtMs]);
    },
    async save() {
      await tx.db.write(COUNT, recipients);
      await tx.db.write(ADD_USAGE, [...changes.values()]);
    },
  };
};
