import { numberWithPhoneNumberId } from '../../../core/lookups.js';
import { hasFallen, type KnownNumber, type NumberFacts } from '../../../core/provider-facts.js';
import { NEWS_FOR_MS } from '../../../core/provider-update.js';
import type { NumberSettings } from '../../../core/settings.js';
import { merged, procedure } from '../../../store/procedure.js';
import { inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { raiseAlert } from '../../events/queries/alerts.js';

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    /** The stored copy has changed. */
    learnt: { audience: 'everyone' };
  }
}

const PAGE = 500;

export interface NumberLookUp {
  phoneNumberId: string;
  askedAtMs: number;
  /** Missing if the look-up failed. */
  facts?: NumberFacts;
  problem: string | null;
}

/** What has been saved since `version`, a page at a time. */
export const knownNumbers = procedure(
  async (tx, version: number): Promise<{ numbers: KnownNumber[]; version: number; hasMore: boolean }> => {
    const rows = await tx.db.tuples<[number, string]>(
      sql`SELECT version, body FROM known_numbers WHERE version > ${version} ORDER BY version LIMIT ${PAGE}`,
    );
    const numbers = rows.map(([, body]): KnownNumber => JSON.parse(body));
    return { numbers, version: rows.at(-1)?.[0] ?? version, hasMore: rows.length === PAGE };
  },
  { background: true },
);

export const saveNumber = merged(
  async (tx, lookUps: NumberLookUp[]): Promise<undefined[]> => {
    const byId = new Map(lookUps.map((lookUp) => [lookUp.phoneNumberId, lookUp]));
    await changeKnown(tx, [...byId.keys()], (known, number) => {
      const { facts, askedAtMs, problem } = byId.get(known.phoneNumberId) as NumberLookUp;
      if (!facts) return { ...known, triedAtMs: askedAtMs, problem };
      raiseAlerts(tx, number, known.facts, facts);
      // A webhook that came during the look-up is the later word.
      const isOutdated = known.limit !== null && known.limit.atMs > askedAtMs;
      const limit = isOutdated ? known.limit : { recipients: facts.messagingLimit, atMs: askedAtMs };
      const ratedAtMs = facts.quality === known.facts?.quality ? known.ratedAtMs : askedAtMs;
      return { ...known, facts, limit, ratedAtMs, problem, checkedAtMs: askedAtMs, triedAtMs: askedAtMs };
    });
    return lookUps.map(() => undefined);
  },
  { background: true, size: () => 4 },
);

export function saveLimit(
  tx: Transaction,
  numbers: NumberSettings[],
  recipients: number | null,
  atMs: number,
): Promise<void> {
  const ids = numbers.map(({ phoneNumberId }) => phoneNumberId);
  // A look-up's answer can lag behind a webhook.
  const isKnownLater = ({ limit }: KnownNumber): boolean => limit !== null && limit.atMs > atMs + NEWS_FOR_MS;
  return changeKnown(tx, ids, (known) => (isKnownLater(known) ? known : { ...known, limit: { recipients, atMs } }));
}

export async function selectKnown(tx: Transaction, phoneNumberIds: string[]): Promise<Map<string, KnownNumber>> {
  const rows = await tx.db.tuples<[string, string]>(
    sql`SELECT phone_number_id, body FROM known_numbers WHERE phone_number_id ${inTexts(phoneNumberIds)}`,
  );
  return new Map(rows.map(([id, body]) => [id, JSON.parse(body)]));
}

async function changeKnown(
  tx: Transaction,
  phoneNumberIds: string[],
  change: (known: KnownNumber, number: NumberSettings) => KnownNumber,
): Promise<void> {
  let version = await takeVersions(tx, phoneNumberIds.length);
  const stored = await selectKnown(tx, phoneNumberIds);
  for (const phoneNumberId of phoneNumberIds) {
    const number = numberWithPhoneNumberId(tx.settings.numbers, phoneNumberId);
    if (!number) continue;
    const blank = {
      phoneNumberId,
      facts: null,
      checkedAtMs: null,
      limit: null,
      ratedAtMs: 0,
      triedAtMs: 0,
      problem: null,
    };
    const known = change(stored.get(phoneNumberId) ?? blank, number);
    const waba = (number.wabaIdIsLearnt ? undefined : number.wabaId) ?? known.facts?.wabaId ?? null;
    await tx.db.run(sql`
      INSERT INTO known_numbers VALUES (${phoneNumberId}, ${++version}, ${waba}, ${tx.nowMs}, ${JSON.stringify(known)})
      ON CONFLICT (phone_number_id) DO UPDATE
      SET version = excluded.version, waba = excluded.waba, saved_at = excluded.saved_at, body = excluded.body`);
  }
  tx.announce({ kind: 'learnt', audience: 'everyone' });
}

/** Returns the version before the first. The counter's row stays locked, so versions commit in order. */
async function takeVersions(tx: Transaction, count: number): Promise<number> {
  const [row] = await tx.db.tuples<[string]>(sql`
    INSERT INTO meta VALUES ('known_numbers_version', ${String(count)})
    ON CONFLICT (name) DO UPDATE SET value = CAST(CAST(meta.value AS BIGINT) + CAST(excluded.value AS BIGINT) AS TEXT)
    RETURNING value`);
  return Number(row?.[0]) - count;
}

function raiseAlerts(tx: Transaction, of: NumberSettings, before: NumberFacts | null, after: NumberFacts): void {
  const { name: number, tenants } = of;
  if (hasFallen(before?.quality ?? null, after.quality)) {
    const message = `The quality of number ${number} has fallen to ${after.quality}. Review its recent campaigns.`;
    raiseAlert(tx, tenants, { kind: 'quality', message, number, quality: after.quality });
  }
  if (after.callbackOverridden && !before?.callbackOverridden) {
    const message = `A callback override at Meta sends the webhooks of number ${number} past fairlane. Run fairlane check.`;
    raiseAlert(tx, tenants, { kind: 'callback_override', message, number });
  }
}
