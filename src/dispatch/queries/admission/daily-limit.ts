import { dailyAllowance, endedUndelivered, hasDailyLimit, isMassSend } from '../../../core/admission/limits.js';
import type { Message } from '../../../core/message.js';
import type { AccountSettings } from '../../../core/settings.js';
import { HOUR_MS } from '../../../core/time.js';
import { Windows } from '../../../features/conversations/queries/windows.js';
import type { RowWrite, Value } from '../../../store/database.js';
import { procedure } from '../../../store/procedure.js';
import type { MessageObserver } from '../../../store/session.js';
import { inInts, inTexts, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { hasWaiting, wakeWaiting } from '../waking.js';
import { type Candidate, type OpenGate, templateFor, waitFor } from './gate.js';
import { ACCOUNT_USAGE, loadUsage, saveUsage } from './rolling-day.js';

const RECHECK_MS = HOUR_MS;
/** Stands for the message of a place that several share. No single failure frees it. */
const SEVERAL = 0;

/** A person's place in an account's day. */
type Place = [contact: string, account: string, freesAtMs: number, message: number];

const TAKE_PLACE: RowWrite = {
  kind: 'insert',
  table: 'daily_recipients',
  columns: { contact: 'text', account: 'text', frees_at: 'int', message: 'int' },
  onConflict: '(contact, account) DO UPDATE SET frees_at = excluded.frees_at, message = excluded.message',
};
const placesOf = (contacts: string[], nowMs: number): Sql => sql`SELECT contact, account, frees_at, message
  FROM daily_recipients WHERE contact ${inTexts(contacts)} AND frees_at > ${nowMs}`;
const freePlaces = (contacts: string[], messages: number[], nowMs: number): Sql => sql`DELETE FROM daily_recipients
  WHERE contact ${inTexts(contacts)} AND message ${inInts(messages)} AND frees_at > ${nowMs} RETURNING account, frees_at`;

/** The provider's messaging limit: distinct people sent a template outside their window, over a rolling day. */
export const dailyLimit: OpenGate = async (tx, candidates) => {
  const accountOf = ({ number }: Candidate) => tx.settings.accounts.get(number.account) as AccountSettings;
  const conversationOf = ({ number, message }: Candidate) => ({ number: number.name, contact: message.contact });
  const templates = candidates.filter((each) => hasDailyLimit(accountOf(each)) && templateFor(each));
  if (templates.length === 0) return undefined;
  const [accounts, aliases] = [
    templates.map(({ number }) => number.account),
    templates.flatMap((each) => each.aliases),
  ];
  const [windows, day, stored] = await Promise.all([
    Windows.load(tx, templates.map(conversationOf)),
    loadUsage(tx, ACCOUNT_USAGE, accounts),
    tx.db.tuples<Place>(placesOf(aliases, tx.nowMs)),
  ]);
  const outreach = new Set(templates.filter((each) => !windows.isOpen(conversationOf(each), tx.nowMs)));
  const places = new Map(stored.map((place) => [`${place[0]} ${place[1]}`, place]));
  const placeOf = ({ aliases, number }: Candidate): Place | undefined =>
    aliases.map((alias) => places.get(`${alias} ${number.account}`)).find(Boolean);
  const taken: Value[][] = [];

  return {
    check(candidate) {
      if (!outreach.has(candidate) || placeOf(candidate)) return undefined;
      const allowance = dailyAllowance(accountOf(candidate), isMassSend(candidate.message, candidate.stream.lane));
      const untilMs = day.fullUntilMs(candidate.number.account, allowance);
      // Not to the very end, so that a limit that has been raised meanwhile is noticed.
      return untilMs ? waitFor(candidate, 'daily_limit', Math.min(untilMs, tx.nowMs + RECHECK_MS)) : undefined;
    },
    admit(candidate) {
      if (!outreach.has(candidate)) return;
      const { message, number } = candidate;
      const [contact = message.contact, , heldUntilMs, holder = message.id] = placeOf(candidate) ?? [];
      const place: Place = [contact, number.account, day.freesAtMs, holder === message.id ? holder : SEVERAL];
      if (heldUntilMs) day.remove(number.account, heldUntilMs);
      day.add(number.account);
      places.set(`${contact} ${number.account}`, place);
      taken.push(place);
    },
    async save() {
      await tx.db.write(TAKE_PLACE, taken);
      await saveUsage(tx, ACCOUNT_USAGE, day);
    },
  };
};

/** After these accounts' limits may have risen, or places were freed. */
export const recheckDailyLimits = procedure(
  async (tx, accounts: string[]): Promise<void> => {
    const day = await loadUsage(tx, ACCOUNT_USAGE, accounts);
    await wakeWaiting(tx, 'daily_limit', ({ number, lane, kind }) => {
      const account = tx.settings.accounts.get(tx.session.accountOf(number));
      if (!account || !accounts.includes(account.name)) return 0;
      // At least one, since it may be a single message, to which the reserve is open.
      return Math.max(1, day.roomIn(account.name, dailyAllowance(account, lane === 'bulk' && kind !== 'utility')));
    });
  },
  { background: true },
);

/** The provider counts only people whom a message reached, so one that failed frees its place. */
export const freeDailyPlace: MessageObserver = (tx, before, after) => {
  if (!before || !endedUndelivered(before, after)) return;
  const account = tx.settings.accounts.get(tx.session.accountOf(tx.session.streams.get(after.stream).number));
  if (account && hasDailyLimit(account)) tx.collector(FreedPlaces).messages.push(after);
};

class FreedPlaces {
  readonly messages: Message[] = [];

  async write(tx: Transaction): Promise<void> {
    const [contacts, ids] = [this.messages.map(({ contact }) => contact), this.messages.map(({ id }) => id)];
    const freed = await tx.db.tuples<[string, number]>(freePlaces(contacts, ids, tx.nowMs));
    if (freed.length === 0) return;
    const accounts = [...new Set(freed.map(([account]) => account))];
    const day = await loadUsage(tx, ACCOUNT_USAGE, accounts);
    const full = accounts.filter((name) => {
      const account = tx.settings.accounts.get(name);
      return account && day.fullUntilMs(name, dailyAllowance(account, true));
    });
    for (const [account, freesAtMs] of freed) day.remove(account, freesAtMs);
    await saveUsage(tx, ACCOUNT_USAGE, day);
    // Messages may still wait though there is room, if the last that was woken has not taken its place.
    if (full.length > 0 || (await hasWaiting(tx, 'daily_limit', accounts))) tx.later(recheckDailyLimits, accounts);
  }
}
