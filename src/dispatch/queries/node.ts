import type { HoldName } from '../../core/hold.js';
import type { SettingsChange } from '../../core/settings-change.js';
import { procedure } from '../../store/procedure.js';
import { sql } from '../../store/sql.js';
import { liftHold, placeHold, type StoredHold } from './holds.js';
import { stillOwned } from './nodes.js';

/** Takes effect whether or not the commit succeeds. */
export const configure = procedure(async (tx, change: SettingsChange) => tx.session.configure(change));

/** When the newest message was made. A message that is dated before it would overtake it. */
export const latestTime = procedure(async (tx): Promise<number> => {
  const [newest] = await tx.db.tuples<[number]>(sql`SELECT created_at FROM messages ORDER BY id DESC LIMIT 1`);
  return newest?.[0] ?? 0;
});

export const saveHold = procedure(async (tx, hold: StoredHold): Promise<void> => {
  if ((await stillOwned(tx, [hold.account])).size > 0) await placeHold(tx, hold);
});

export const dropHold = procedure(async (tx, hold: HoldName): Promise<void> => {
  if ((await stillOwned(tx, [hold.account])).size > 0) await liftHold(tx, hold);
});
