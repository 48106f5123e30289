import { campaigns } from '../../../campaigns/queries/retention.js';
import { PRUNE_START, pruneEvents } from '../../../events/queries/cleanup.js';
import { aliases } from './aliases.js';
import { contents } from './contents.js';
import { media } from './media.js';
import { messages } from './messages.js';
import { step } from './step.js';
import { tables } from './tables.js';

export const retention = {
  messages,
  campaigns,
  events: step(PRUNE_START, pruneEvents),
  tables,
  aliases,
  contents,
  media,
};
