import { procedure } from '../../../store/procedure.js';
import { destinations, review } from './backlog.js';
import { listen, reportChange } from './changes.js';
import { read, settle } from './feeds.js';
import { list, replay } from './reading.js';

export const eventProcedures = {
  events: { listen, watch: procedure(async (_, _on: boolean) => {}), list, replay, destinations, review },
  feeds: { read, settle },
};
export const eventObservers = [reportChange];
