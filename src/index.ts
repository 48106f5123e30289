export type { Entries, EntryInputs, EntryView } from './api/directory.js';
export type { MediaUpload } from './api/media.js';
export type { Reloaded, ServiceOptions as StartOptions } from './api/service.js';
export type { SignedWebhook } from './api/webhooks.js';
export type { Config } from './config/schema.js';
export { type ErrorCode, FairlaneError, type Issue } from './core/refusal.js';
export type { CampaignState, Lane, MessageState, WaitReason } from './core/words.js';
export type { Sender } from './sender.js';
export type {
  CampaignChanges,
  CampaignQuery,
  CampaignRequest,
  CampaignView as Campaign,
  RecipientOptions,
  RecipientReport,
  RetriedCampaign,
  RetryRequest,
} from './shapes/campaign.js';
export type { Page } from './shapes/common.js';
export type {
  InboundRequest,
  InboundResult,
  OptOut,
  OptOutQuery,
  OptOutRequest,
  TakeoverRequest,
} from './shapes/conversation.js';
export type { Erased, EraseRequest } from './shapes/directory.js';
export type { Explanation } from './shapes/explanation.js';
export type { MediaView as Media } from './shapes/media.js';
export type { MessageQuery, MessageView as Message, SendRequest } from './shapes/message.js';
export type { Status, StatusQuery } from './shapes/status.js';
export { start } from './start.js';
