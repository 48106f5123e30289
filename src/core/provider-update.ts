import type { Pricing } from './message.js';
import type { Outcome, Receipt } from './outcome.js';
import type { TemplateFacts, TemplateName } from './provider-facts.js';

/** What one item of a webhook says, in our own words. */
export type ProviderUpdate = ConversationUpdate | AccountUpdate | { kind: 'other' };

/** The provider repeats a webhook for days, in no order. One that is older than this may no longer be true. */
export const NEWS_FOR_MS = 60_000;

export const isOldNews = (atMs: number, nowMs: number): boolean => atMs < nowMs - NEWS_FOR_MS;

interface AboutPerson {
  atMs: number;
  /** Names of one person: phone numbers as bare digits, and business-scoped user ids. */
  aliases: string[];
}

export interface StatusUpdate extends AboutPerson {
  kind: 'status';
  providerId: string;
  /** What we put in the request to recognise it by, if it came back. */
  callbackData: string | undefined;
  result: Receipt | Outcome;
  pricing?: Pricing | undefined;
}

export interface InboundUpdate extends AboutPerson {
  kind: 'inbound';
  providerId: string | undefined;
  /** False for a notice from the provider that only looks like a message, such as a changed number. */
  opensWindow: boolean;
  /** The provider's message object and the sender's profile name, for the tenant's event. */
  message: unknown;
  profileName: string | undefined;
  /** What the person typed, or the label of the button or list row that they tapped. Never a caption. */
  text: string | undefined;
  /** The payload or id of what they tapped. */
  button: string | undefined;
  /** The provider's id of the message that this one quotes, or whose button was tapped. */
  quotedId: string | undefined;
}

export type ConversationUpdate =
  | StatusUpdate
  | InboundUpdate
  /** The person called, or accepted a call. Either opens the window. */
  | (AboutPerson & { kind: 'call'; providerId: string })
  /** Staff wrote to the person from the WhatsApp Business app. */
  | (AboutPerson & { kind: 'echo'; providerId: string | undefined; message: unknown })
  | (AboutPerson & { kind: 'preference'; marketing: 'stop' | 'resume' });

export interface TemplateUpdate extends TemplateName {
  kind: 'template';
  /** Only what the webhook gave. */
  change: Partial<TemplateFacts>;
  /** Undefined where the change says nothing of whether it can be sent. */
  usable: boolean | undefined;
  cause: string;
  /** The provider's reason for a rejection or a pause. */
  reason: string | undefined;
}

export type AccountUpdate =
  | TemplateUpdate
  /** Null where there is no limit, or its tier is one that we do not know. */
  | { kind: 'limit'; messagingLimit: number | null }
  /** The throughput or quality of a number has changed. The webhook does not say to what. */
  | { kind: 'number'; phoneNumber: string | undefined; event: string }
  /** Trouble that names no message: a throttle of the number, a restricted account. */
  | { kind: 'trouble'; outcome: Extract<Outcome, { kind: 'throttled' | 'held' }> }
  | { kind: 'restored' }
  /** Nothing to act on, but an operator should hear of it. */
  | {
      kind: 'advice';
      message: string;
      /** With this, the message completes "The template …". */
      template?: TemplateName;
    };
