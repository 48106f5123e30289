import { campaigns } from '../../../campaigns/queries/retention.js';
import { aliases } from './aliases.js';
import { media } from './media.js';
import { messages } from './messages.js';
import { tables } from './tables.js';

export const retention = { messages, campaigns, ...tables, aliases, media };
