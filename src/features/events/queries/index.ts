import { destinations, review } from './backlog.js';
import { listen, reportChange } from './changes.js';
import { read, settle } from './feeds.js';
import { list, replay } from './reading.js';
import { logStaged } from './staged.js';

export const eventProcedures = {
  events: { listen, list, replay, destinations, review, logStaged },
  feeds: { read, settle },
};
export const eventObservers = [reportChange];
