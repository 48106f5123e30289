import { pushTo } from '../../../core/collections.js';
import { EVENT_LANES } from '../../../core/events.js';
import { parseJson } from '../../../schema/json.js';
import type { RowWrite } from '../../../store/database.js';
import { procedure } from '../../../store/procedure.js';
import { inInts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { raiseAlert } from './alerts.js';
import { addChange, feedOf, type Route } from './log.js';

// The `staged_changes` table: one row for all the changes to bulk messages in one commit, until they are moved to the
// log a moment later. Logged at once, they would cost each commit a page for each tenant.
// A row has a line for each route: the route and its changes, each as JSON, with tabs between them.

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    changesStaged: object;
  }
}

/** About 3 ms of work. */
const CHANGES_MOVED = 2000;
const ROWS_MOVED = 100;

const INSERT: RowWrite = {
  kind: 'insert',
  table: 'staged_changes',
  columns: { at: 'int', size: 'int', body: 'text' },
  idsFrom: 'events',
};

export class StagedChanges {
  private readonly byRoute = new Map<string, string[]>();
  private size = 0;
  private firstAtMs = Infinity;

  add(route: Route, change: string, atMs: number): void {
    this.firstAtMs = Math.min(this.firstAtMs, atMs);
    pushTo(this.byRoute, JSON.stringify(route), change);
    this.size += 1;
  }

  async write(tx: Transaction): Promise<void> {
    const lines = [...this.byRoute].map(([route, changes]) => `${route}\t${changes.join('\t')}`);
    await tx.db.write(INSERT, [[this.firstAtMs, this.size, lines.join('\n')]]);
    tx.announce({ kind: 'changesStaged' });
  }
}

/** Moves the oldest to the log. Says whether there may be more. */
export const logStaged = procedure(moveToLog, { background: true, connection: () => 'events' });

async function moveToLog(tx: Transaction): Promise<boolean> {
  const oldest = await tx.db.tuples<[id: number, size: number]>(
    sql`SELECT id, size FROM staged_changes ORDER BY id LIMIT ${ROWS_MOVED}`,
  );
  if (oldest.length === 0) return false;
  const ids: number[] = [];
  let room = CHANGES_MOVED;
  for (const [id, size] of oldest) {
    ids.push(id);
    room -= size;
    if (room <= 0) break;
  }
  const rows = await tx.db.tuples<[id: number, atMs: number, body: string]>(
    sql`DELETE FROM staged_changes WHERE id ${inInts(ids)} RETURNING id, at, body`,
  );
  for (const [, atMs, body] of rows.sort((a, b) => a[0] - b[0]))
    for (const line of body.split('\n')) logLine(tx, line, atMs);
  return room <= 0 || oldest.length === ROWS_MOVED;
}

function logLine(tx: Transaction, line: string, atMs: number): void {
  const [head, ...changes] = line.split('\t');
  // All of it, since a damaged change would spoil the others in its row of the log.
  const [route] = (parseJson(`[${head},${changes.join()}]`) ?? []) as unknown[];
  if (isRoute(route)) {
    const feed = feedOf(tx, route);
    for (const change of changes) addChange(feed, change, atMs);
  } else {
    const message = 'Events were dropped: their stored row is not valid.';
    raiseAlert(tx, [], { kind: 'events_dropped', message, count: Math.max(1, changes.length) });
  }
}

const isRoute = (value: unknown): value is Route =>
  Array.isArray(value) && typeof value[0] === 'string' && Object.values(EVENT_LANES).includes(value[1]);

/** Before a tenant's log is deleted. Says whether it had any left. */
export async function logStagedOf(tx: Transaction, tenant: string): Promise<boolean> {
  const start = JSON.stringify([tenant]).replace(/]$/, ',');
  const bodies = await tx.db.tuples<[string]>(sql`SELECT body FROM staged_changes`);
  const hasAny = bodies.some(([body]) => body.split('\n').some((line) => line.startsWith(start)));
  if (hasAny) await moveToLog(tx);
  return hasAny;
}

export async function stagedSinceMs({ db }: Transaction): Promise<number> {
  return (await db.tuples<[number | null]>(sql`SELECT MIN(at) FROM staged_changes`))[0]?.[0] ?? Infinity;
}
