import { brokerOperations } from '../features/brokers/operations.js';
import { campaignOperations } from '../features/campaigns/operations.js';
import { consentOperations } from '../features/consent/operations.js';
import { conversationOperations } from '../features/conversations/operations.js';
import { eventOperations } from '../features/events/operations.js';
import { mediaOperations } from '../features/media/operations.js';
import { messageOperations } from '../features/messages/operations.js';
import { pauseOperations } from '../features/pauses/operations.js';
import { privacyOperations } from '../features/privacy/operations.js';
import { providerOperations } from '../features/provider/operations.js';
import { tenantOperations } from '../features/tenants/operations.js';
import { usageOperations } from '../features/usage/operations.js';
import { monitorOperations } from '../monitor/operations.js';

/** The whole API, in the order in which the OpenAPI document lists it. Each name is that of a `Sender`'s method. */
export const OPERATIONS = {
  ...messageOperations,
  ...campaignOperations,
  ...conversationOperations,
  ...consentOperations,
  ...providerOperations,
  ...mediaOperations,
  ...eventOperations,
  ...pauseOperations,
  ...brokerOperations,
  ...usageOperations,
  ...privacyOperations,
  ...tenantOperations,
  ...monitorOperations,
};
