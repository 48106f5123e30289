import type { RowWrite } from '../../../store/database.js';
import { procedure } from '../../../store/procedure.js';

const RESCHEDULE: RowWrite = { kind: 'update', table: 'outbox', columns: { due_at: 'int', tries: 'int', id: 'int' } };

export interface Post {
  id: number;
  tries: number;
  createdAtMs: number;
  body: string;
}

export interface Round {
  destination: string;
  /** From the round before: posts that are finished with, and those to try again. */
  done: number[];
  retries: { id: number; tries: number; dueAtMs: number }[];
  limit: number;
  /** For how long no other node will take the new posts. */
  claimMs: number;
}

/** Settles the last round of posts to one destination, and claims the next. */
export const exchange = procedure(
  async (tx, { destination, done, retries, limit, claimMs }: Round): Promise<{ posts: Post[]; nextDueMs?: number }> => {
    if (done.length > 0) await tx.db.run('DELETE FROM outbox WHERE id IN :ints', done);
    await tx.db.write(
      RESCHEDULE,
      retries.map(({ id, tries, dueAtMs }) => [dueAtMs, tries, id]),
    );
    const sql = `SELECT id, tries, created_at AS "createdAtMs", body FROM outbox
      WHERE destination = ? AND due_at <= ? ORDER BY due_at, id LIMIT ? FOR UPDATE`;
    const posts = await tx.db.all<Post>(sql, destination, tx.nowMs, limit);
    await tx.db.write(
      RESCHEDULE,
      posts.map(({ id, tries }) => [tx.nowMs + claimMs, tries, id]),
    );
    if (posts.length > 0) return { posts };
    const [next] = await tx.db.tuples<[number | null]>(
      'SELECT MIN(due_at) FROM outbox WHERE destination = ?',
      destination,
    );
    return { posts, nextDueMs: next?.[0] ?? undefined };
  },
  { background: true },
);

/** Steps from one to the next in the index, however many posts each has. */
export const destinations = procedure(
  async (tx): Promise<string[]> => {
    const sql = `WITH RECURSIVE found (name) AS (
        SELECT MIN(destination) FROM outbox
        UNION ALL SELECT (SELECT MIN(destination) FROM outbox WHERE destination > name) FROM found WHERE name IS NOT NULL
      ) SELECT name FROM found WHERE name IS NOT NULL`;
    return (await tx.db.tuples<[string]>(sql)).flat();
  },
  { background: true },
);
