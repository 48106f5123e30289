import { dispatchProcedures } from '../../dispatch/queries/index.js';
import { brokerProcedures } from '../../features/brokers/queries/index.js';
import { campaignObservers, campaignProcedures } from '../../features/campaigns/queries/index.js';
import { consentObservers, consentProcedures } from '../../features/consent/queries/index.js';
import { conversationProcedures } from '../../features/conversations/queries/index.js';
import { eventObservers, eventProcedures } from '../../features/events/queries/index.js';
import { graphProcedures } from '../../features/graph/queries/index.js';
import { mediaProcedures } from '../../features/media/queries/index.js';
import { messageProcedures } from '../../features/messages/queries/index.js';
import { pauseProcedures } from '../../features/pauses/queries/index.js';
import { privacyProcedures } from '../../features/privacy/queries/index.js';
import { providerProcedures } from '../../features/provider/queries/index.js';
import { tenantProcedures } from '../../features/tenants/queries/index.js';
import { usageObservers, usageProcedures } from '../../features/usage/queries/index.js';
import { webhookProcedures } from '../../features/webhooks/queries/index.js';
import { countFailure } from '../../monitor/queries/failures.js';
import * as monitor from '../../monitor/queries/index.js';
import type { MessageObserver } from '../../store/session.js';

/** All that the store's thread can be asked to do, in groups. */
export const procedures = {
  ...dispatchProcedures,
  ...messageProcedures,
  ...campaignProcedures,
  ...conversationProcedures,
  ...consentProcedures,
  ...providerProcedures,
  ...mediaProcedures,
  ...eventProcedures,
  ...webhookProcedures,
  ...graphProcedures,
  ...pauseProcedures,
  ...tenantProcedures,
  ...brokerProcedures,
  ...usageProcedures,
  ...privacyProcedures,
  monitor,
};

export const observers: MessageObserver[] = [
  ...campaignObservers,
  ...consentObservers,
  ...usageObservers,
  ...eventObservers,
  countFailure,
];
