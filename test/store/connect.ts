import { onTestFinished } from 'vitest';
import { openDatabase } from '../../src/store/open-database.js';

/** A connection that is closed when the test ends. `commit` runs some work as one transaction. */
export async function connect(location) {
  const db = await openDatabase(location);
  onTestFinished(() => db.close());
  const commit = async (work, broadcast = []) => {
    await db.begin();
    try {
      const result = await work();
      await db.commit(broadcast);
      return result;
    } catch (error) {
      await db.rollback();
      throw error;
    }
  };
  return { db, commit };
}
