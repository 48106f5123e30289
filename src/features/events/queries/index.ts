import { reportChange, watch } from './changes.js';
import * as outbox from './delivery.js';

export const eventProcedures = { outbox, events: { watch } };
export const eventObservers = [reportChange];
