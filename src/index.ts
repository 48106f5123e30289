import type { WithTypedContent } from './entry/embedded/methods.js';
import type * as campaigns from './features/campaigns/schemas.js';
import type * as messages from './features/messages/schemas.js';

export type { Config } from './config/schema.js';
export { type ErrorCode, FairlaneError, type Issue } from './core/refusal.js';
export type { CampaignState, Lane, MessageState, WaitReason } from './core/words.js';
export type { Sender } from './entry/embedded/sender.js';
export { start } from './entry/embedded/start.js';
export type { AuditEntry, AuditQuery } from './features/audit/schemas.js';
export type { RejectedDelivery, RejectedQuery } from './features/brokers/schemas.js';
export type {
  CampaignChanges,
  CampaignFile,
  CampaignPreview,
  CampaignQuery,
  CampaignReview,
  CampaignView as Campaign,
  FileOptions,
  PreviewQuery,
  RecipientOptions,
  RecipientReport,
  ReportQuery,
  RetriedCampaign,
  RetryRequest,
  StartRequest,
  TestRequest,
} from './features/campaigns/schemas.js';
export type { OptOut, OptOutEvent, OptOutQuery, OptOutRequest } from './features/consent/schemas.js';
export type { InboundMedia } from './features/conversations/provider-calls.js';
export type {
  ConversationQuery,
  ConversationView as Conversation,
  InboundEntry,
  InboundEvent,
  InboundRequest,
  InboundResult,
  OutboundEntry,
  ReadRequest,
  ReadResult,
  TakeoverRequest,
} from './features/conversations/schemas.js';
export type {
  Alert,
  Event,
  EventPage,
  EventQuery,
  EventType,
  PostedEvents,
  ReplayRequest,
} from './features/events/schemas.js';
export type { MediaView as Media } from './features/media/schemas.js';
export type { MediaUpload } from './features/media/store-file.js';
export type { MessageFilter, MessageQuery, MessageView as Message } from './features/messages/schemas.js';
export type { PauseRequest, PauseView as Pause } from './features/pauses/schemas.js';
export type { Erased, EraseRequest } from './features/privacy/schemas.js';
export type {
  NewTemplate,
  ProviderStatus,
  TemplateDeletion,
  TemplateEvent,
  TemplateQuery,
  TemplateView as Template,
} from './features/provider/schemas.js';
export type { Entries, EntryInputs, EntryView } from './features/tenants/entries.js';
export type { CreatedKey, KeyRequest, KeyView as Key } from './features/tenants/schemas.js';
export type { UsageQuery, UsageRow } from './features/usage/schemas.js';
export type { SignedWebhook } from './features/webhooks/operations.js';
export type { Explanation } from './monitor/schemas/explanation.js';
export type { Status, StatusQuery } from './monitor/schemas/status.js';
export type { Page } from './schema/common.js';
export type { Reloaded, ServiceOptions as StartOptions } from './service/service.js';
export {
  type ContentOf,
  type MediaSource,
  type MessageContent,
  type TemplateComponent,
  type TemplateParameter,
  untypedContent,
} from './whatsapp/content-types.js';
export type { Preview } from './whatsapp/preview.js';

export type SendRequest = WithTypedContent<messages.SendRequest>;
export type CampaignRequest = WithTypedContent<campaigns.CampaignRequest>;
