import type { Category } from './words.js';

// What the provider has told us about numbers and templates.

declare module './settings.js' {
  interface AccountSettings {
    /** The provider's messaging limit, where `dailyRecipients` is not set. It may be stale. */
    learntDailyRecipients?: number | undefined;
  }
  interface NumberSettings {
    wabaIdIsLearnt?: boolean;
  }
}

/** Best first. */
export const QUALITIES = ['green', 'yellow', 'red'] as const;
export type Quality = (typeof QUALITIES)[number];

export interface TemplateName {
  name: string;
  language: string;
}

/** What decides how a template is sent. */
export interface TemplateFacts {
  /** Null for a category that we do not know. */
  category: Category | null;
  /** The provider's word in lower case: `approved`, `pending`, `paused`, `rejected` and others. */
  status: string;
  quality: Quality | null;
}

/** One language of a template. */
export interface Template extends TemplateName, TemplateFacts {
  /** As the provider lists them. */
  components: Record<string, unknown>[];
}

/** Null stands for what the provider has not said, or has said in words that we do not know. */
export interface NumberFacts {
  wabaId: string | null;
  /** The business portfolio, whose numbers share one messaging limit. */
  portfolioId: string | null;
  /** The number itself, as digits. Some webhooks name it only so. */
  phoneNumber: string | null;
  /** The throughput level, in lower case. */
  throughput: string | null;
  /** Messages a second. */
  rate: number | null;
  /** People a day. Null too where there is no limit. Read the latest from `KnownNumber.limit`. */
  messagingLimit: number | null;
  quality: Quality | null;
  /** Whether a callback override sends the number's webhooks past fairlane. */
  callbackOverridden: boolean;
}

/** The stored copy for one phone number id. */
export interface KnownNumber {
  phoneNumberId: string;
  /** From the last look-up that was answered. */
  facts: NumberFacts | null;
  checkedAtMs: number | null;
  /** When the messaging limit was last stated, by a look-up or by a webhook. */
  limit: { recipients: number | null; atMs: number } | null;
  /** When the quality last changed. */
  ratedAtMs: number;
  triedAtMs: number;
  /** Why the last look-up failed. */
  problem: string | null;
}

export function hasFallen(before: Quality | null, after: Quality | null): boolean {
  return after !== null && QUALITIES.indexOf(after) > QUALITIES.indexOf(before ?? 'green');
}

/** In Meta's own spelling, which is also what creating a template takes. */
export function templateView(template: TemplateName & TemplateFacts) {
  const { name, language, category, status, quality } = template;
  const upper = (word: string | null): string | null => word?.toUpperCase() ?? null;
  return { name, language, category: upper(category), status: status.toUpperCase(), quality: upper(quality) };
}
