import type { Verdict } from '../../../core/admission/verdict.js';
import type { Campaign } from '../../../core/campaign.js';
import { compileContent } from '../../../core/fill.js';
import { templateSubject } from '../../../core/hold.js';
import type { Message } from '../../../core/message.js';
import type { NumberSettings } from '../../../core/settings.js';
import type { WaitReason } from '../../../core/words.js';
import type { StreamRecord } from '../../../store/messages/streams.js';
import type { Transaction } from '../../../store/transaction.js';
import { templateOf } from '../../../whatsapp/content.js';

/** A message that the scheduler has chosen. */
export interface Candidate {
  message: Message;
  stream: StreamRecord;
  number: NumberSettings;
  campaign: Campaign | undefined;
  /** The first stands for the person. */
  aliases: string[];
  /** JSON, as it will be sent. */
  content: string;
  /** It tests a hold on its template. */
  probes: boolean;
}

/** One condition for beginning an attempt. It has read what it needs for the whole batch. */
export interface Gate {
  /** Nothing means that the candidate may go on to the next gate. */
  check(candidate: Candidate): Verdict | undefined;
  /** The candidate passed every gate. */
  admit?(candidate: Candidate): void;
  save?(): Promise<void>;
}

/** Only reads, so the gates of a batch are opened together. Resolves to nothing where the gate has no bearing on the batch. */
export type OpenGate = (tx: Transaction, candidates: Candidate[]) => Promise<Gate | undefined>;

/** What stops one row of a campaign stops the next too, so the stream waits as a whole and no row is rewritten. */
export function waitFor({ campaign }: Candidate, reason: WaitReason, untilMs: number): Verdict {
  return campaign ? { kind: 'block', block: { reason, untilMs } } : { kind: 'postpone', reason, untilMs };
}

const fillers = new WeakMap<Campaign, (values: readonly string[]) => string>();

export function contentOf(message: Message, campaign: Campaign | undefined): string {
  if (!campaign) return message.content;
  const fill = fillers.get(campaign) ?? compileContent(campaign.content);
  fillers.set(campaign, fill);
  return fill(JSON.parse(message.content));
}

const campaignTemplates = new WeakMap<Campaign, string | undefined>();

/** As `name:language`. Content is parsed only where a campaign's column gives the name or the language. */
export function templateFor({ message, campaign, content }: Candidate): string | undefined {
  if (!campaign) return message.template;
  if (!campaignTemplates.has(campaign)) campaignTemplates.set(campaign, templateIn(JSON.stringify(campaign.content)));
  const template = campaignTemplates.get(campaign);
  return template?.includes('{{') ? templateIn(content) : template;
}

/** How a hold names the content's template, if it is one. */
export function templateIn(contentJson: string): string | undefined {
  const template = templateOf(JSON.parse(contentJson));
  return template && templateSubject(template);
}
