import { applyInbox } from './inbox.js';
import { take } from './take.js';

export const webhookProcedures = { webhooks: { take, applyInbox } };
