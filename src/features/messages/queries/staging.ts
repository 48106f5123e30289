import { dropUnusedContents, stageContents } from '../../../store/messages/staged.js';
import { LONG_RUNNING, procedure } from '../../../store/procedure.js';

export const stage = procedure(
  (tx, { contents }: { tenant: string; contents: string[] }) => stageContents(tx.db, contents, tx.nowMs),
  LONG_RUNNING,
);

export const unstage = procedure(
  (tx, { ids }: { tenant: string; ids: number[] }) => dropUnusedContents(tx.db, ids),
  LONG_RUNNING,
);
