import { setTimeout as sleep } from 'node:timers/promises';
import { CommitInDoubt } from '../database.js';
import type { Connection } from './connection.js';

/** Long enough for the server to end the transaction of a connection that has gone silent. */
const ASK_FOR_MS = 4000;
const ASK_EVERY_MS = 50;

/** An id that the server has not given out yet was lost in a crash. */
const STATUS = `SELECT CASE WHEN $1::xid8 < pg_current_xact_id() THEN pg_xact_status($1::xid8) ELSE 'aborted' END AS status`;

export interface SentCommit {
  transactionId: string;
  serverLife: string;
}

/** Asks the server what became of a commit whose reply was lost. */
export async function wasCommitted(sent: SentCommit, connect: () => Promise<Connection>): Promise<boolean> {
  for (const untilMs = performance.now() + ASK_FOR_MS; performance.now() < untilMs; await sleep(ASK_EVERY_MS)) {
    try {
      const connection = await connect();
      const { status } = (await connection.query({ text: STATUS, values: [sent.transactionId] })).rows[0];
      if (status === 'aborted') return false;
      // After a crash, the id may have gone to somebody else's transaction.
      if (connection.serverLife !== sent.serverLife) break;
      if (status === 'committed') return true;
    } catch {
      // It may be back in time.
    }
  }
  throw new CommitInDoubt('the connection broke during the commit');
}
