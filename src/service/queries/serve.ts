import { FairlaneError } from '../../core/refusal.js';
import { reportDamage } from '../../dispatch/queries/damage.js';
import { readHeads } from '../../dispatch/queries/heads.js';
import type { Database } from '../../store/database.js';
import type { FromStore, ToStore } from '../../store/protocol.js';
import { Session } from '../../store/session.js';
import { Writers } from '../../store/writers.js';
import { observers, procedures } from './index.js';

/** The store thread's side of the port. Returns what to call with each message from the main thread. */
export function serveStore(
  opening: Promise<Database>,
  node: string,
  post: (message: FromStore) => void,
): (message: ToStore) => void {
  let writers: Writers | undefined;
  opening
    .then(async (db) => {
      try {
        writers = new Writers(
          db,
          await Session.open(db, node, observers),
          { procedures, readHeads, reportDamage },
          post,
        );
        await writers.start();
      } catch (error) {
        await (writers ?? db).close();
        throw error;
      }
      post({ kind: 'opened', shared: db.shared });
    })
    .catch((error: Error) => {
      const cannotOpen = new FairlaneError('unavailable', `The store cannot be opened: ${error.message}.`);
      post({ kind: 'opened', refusal: (error instanceof FairlaneError ? error : cannotOpen).toJSON() });
    });
  return (message) => writers?.receive(message);
}
