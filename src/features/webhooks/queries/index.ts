import { take } from './take.js';

export const webhookProcedures = { webhooks: { take } };
