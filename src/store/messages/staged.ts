import { type Message, STAGED } from '../../core/message.js';
import type { Database, RowWrite } from '../database.js';
import { inInts, sql } from '../sql.js';

// The `staged_contents` table. A batch is one commit, and megabytes in one commit would hold up everybody else. So the
// contents of a large batch are written first, a slice at a time, under the ids that its messages will get.

const INSERT: RowWrite = {
  kind: 'insert',
  table: 'staged_contents',
  columns: { id: 'int', at: 'int', content: 'text' },
};

/** Returns the ids. */
export async function stageContents(db: Database, contents: string[], nowMs: number): Promise<number[]> {
  const ids = await db.nextIds('messages', contents.length);
  await db.write(
    INSERT,
    contents.map((content, index) => [ids[index] as number, nowMs, content]),
  );
  return ids;
}

export async function selectStagedContents(db: Database, ids: number[]): Promise<Map<number, string>> {
  return new Map(
    await db.tuples<[number, string]>(sql`SELECT id, content FROM staged_contents WHERE id ${inInts(ids)}`),
  );
}

/** Completes messages that have just been read. */
export async function applyStagedContents(db: Database, messages: Message[]): Promise<void> {
  const staged = messages.filter(({ content }) => content === STAGED);
  if (staged.length === 0) return;
  const contents = await selectStagedContents(
    db,
    staged.map(({ id }) => id),
  );
  for (const message of staged) {
    message.content = contents.get(message.id) ?? '{}';
    if (!contents.has(message.id)) message.isDamaged = true;
  }
}

/** For messages that have been written again or deleted. */
export async function dropStagedContents(db: Database, ids: number[]): Promise<void> {
  if (ids.length > 0) await db.run(sql`DELETE FROM staged_contents WHERE id ${inInts(ids)}`);
}

/** Those of the ids that no message got, because it was a repeat or its batch was not stored. */
export async function dropUnusedContents(db: Database, ids: number[]): Promise<void> {
  await db.run(sql`DELETE FROM staged_contents WHERE id ${inInts(ids)}
    AND NOT EXISTS (SELECT 1 FROM messages WHERE messages.id = staged_contents.id)`);
}
