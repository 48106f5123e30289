import { destinations, review } from './backlog.js';
import { listen, reportChange } from './changes.js';
import { read } from './feeds.js';
import { settle } from './progress.js';
import { list, replay } from './reading.js';
import { logStaged } from './staged.js';

export const eventProcedures = {
  events: { listen, list, replay, destinations, review, logStaged },
  feeds: { read, settle },
};
export const eventObservers = [reportChange];
