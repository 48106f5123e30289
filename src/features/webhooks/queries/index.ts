import { addToInbox, applyInbox, idsInInbox } from './inbox.js';
import { take } from './take.js';

export const webhookProcedures = { webhooks: { take, addToInbox, applyInbox, idsInInbox } };
