import { brokers } from './brokers.js';
import { campaigns } from './campaigns.js';
import { consent } from './consent.js';
import { conversations } from './conversations.js';
import { dispatch } from './dispatch.js';
import { events } from './events.js';
import { media } from './media.js';
import { messages } from './messages.js';
import { provider } from './provider.js';
import { tenants } from './tenants.js';
import { usage } from './usage.js';

export const format2 = [
  messages,
  dispatch,
  provider,
  consent,
  conversations,
  media,
  events,
  tenants,
  usage,
  campaigns,
  brokers,
].flat();
