import { FairlaneError } from '../core/refusal.js';
import type { Database } from './database.js';
import type { FromStore, ToStore } from './protocol.js';
import { Session } from './session.js';
import { Writer } from './writer.js';

/** The store's side of the line. Returns what to call with each message from the main thread. */
export function serveStore(
  opening: Promise<Database>,
  node: string,
  post: (message: FromStore) => void,
): (message: ToStore) => void {
  let writer: Writer | undefined;
  opening
    .then(async (db) => {
      const session = await Session.open(db, node).catch(async (error: unknown) => {
        await db.close();
        throw error;
      });
      writer = new Writer(db, session, post);
      post({ kind: 'opened', shared: db.shared });
    })
    .catch((error: Error) => {
      const cannotOpen = new FairlaneError('unavailable', `The store cannot be opened: ${error.message}.`);
      post({ kind: 'opened', refusal: (error instanceof FairlaneError ? error : cannotOpen).toJSON() });
    });
  return (message) => writer?.receive(message);
}
