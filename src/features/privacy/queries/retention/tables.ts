import { WINDOW_MS } from '../../../../core/classify.js';
import { GIVE_UP_MS } from '../../../../core/retry.js';
import type { Transaction } from '../../../../store/transaction.js';
import { RETIRED } from '../../../tenants/queries/directory.js';
import { type Cursor, ROWS_DELETED, type Step, step } from './step.js';

/** The provider repeats a webhook for up to 7 days. */
const REDELIVERY_MS = 8 * 24 * 3_600_000;

/** A pass in order of `key`, which starts below every row. An index on time would tax each write instead. */
function pass(key: Record<string, string | number>, table: string, prune: Prune): Step {
  const columns = Object.keys(key).join(', ');
  const marks = Object.keys(key).map(() => '?');
  const after = `(${columns}) > (${marks})`;
  return step<Cursor>(Object.values(key), async (tx, at) => {
    const sql = `SELECT ${columns} FROM ${table} WHERE ${after} ORDER BY ${columns} LIMIT ${ROWS_DELETED}`;
    const keys = await tx.db.tuples<Cursor>(sql, ...at);
    const last = keys.at(-1);
    if (!last) return null;
    await prune(tx, `${table} WHERE ${after} AND (${columns}) <= (${marks})`, [...at, ...last]);
    return keys.length < ROWS_DELETED ? null : last;
  });
}

/** `rows` follows `FROM`, and takes `bounds`. */
type Prune = (tx: Transaction, rows: string, bounds: Cursor) => Promise<unknown>;

const where =
  (condition: string): Prune =>
  (tx, rows, bounds) =>
    tx.db.run(`DELETE FROM ${rows} AND ${condition}`, ...bounds);

const older =
  (column: string, ageMs: number, also = ''): Prune =>
  (tx, rows, bounds) =>
    tx.db.run(`DELETE FROM ${rows} AND ${column} < ? ${also}`, ...bounds, tx.nowMs - ageMs);

const HAS_NO_WINDOW = `NOT EXISTS (SELECT 1 FROM windows WHERE contact = replies.contact AND number = replies.number)
  AND NOT EXISTS (SELECT 1 FROM aliases AS asked CROSS JOIN aliases AS other CROSS JOIN windows
    WHERE asked.alias = replies.contact AND other.person = asked.person AND other.account = asked.account
    AND windows.contact = other.alias AND windows.number = replies.number)`;

/** One at a time, and by stream as commits do, so that the two cannot deadlock. */
const emptyCounts: Prune = async (tx, rows, bounds) => {
  const sql = `SELECT state, stream, reason FROM ${rows} AND n = 0 ORDER BY stream, state, reason`;
  for (const key of await tx.db.tuples<Cursor>(sql, ...bounds))
    await tx.db.run('DELETE FROM counts WHERE state = ? AND stream = ? AND reason = ? AND n = 0', ...key);
};

const IS_ABANDONED = `tenant LIKE '%${RETIRED}%' AND campaign = 0 AND id NOT IN (SELECT stream FROM counts)`;

/** What lapses by itself, whatever `retention` is. */
export const tables = {
  windows: pass({ contact: '' }, 'windows', older('inbound_at', WINDOW_MS)),
  replies: pass({ contact: '' }, 'replies', where(HAS_NO_WINDOW)),
  takeovers: pass({ contact: '' }, 'takeovers', older('at', REDELIVERY_MS)),
  inboundSeen: pass({ hash: '' }, 'inbound_seen', older('at', REDELIVERY_MS)),
  // Until then, a withdrawn opt-out outranks the older "stop" that may still be redelivered.
  optOuts: pass({ number: '', hash: '' }, 'opt_outs', older('at', REDELIVERY_MS, 'AND active = 0')),
  dailyRecipients: pass({ contact: '' }, 'daily_recipients', older('frees_at', 0)),
  dailyUsage: pass({ account: '', frees_at: 0 }, 'daily_usage', older('frees_at', 0)),
  uploads: pass({ media: '' }, 'uploads', older('until', 0)),
  outbox: pass({ id: 0 }, 'outbox', older('created_at', GIVE_UP_MS)),
  counts: pass({ state: '', stream: 0 }, 'counts', emptyCounts),
  streams: pass({ id: 0 }, 'streams', where(IS_ABANDONED)),
};
