import type { Outcome, Receipt } from './outcome.js';

/** What the provider tells us unasked, in our own words. */
export type News =
  | {
      kind: 'status';
      providerId: string;
      /** What we put in the request to recognise it by, if it came back. */
      callbackData: string | undefined;
      atMs: number;
      /** Names of one person: phone numbers as bare digits, and business-scoped user ids. */
      aliases: string[];
      result: Receipt | Outcome;
    }
  | {
      kind: 'inbound';
      providerId: string | undefined;
      atMs: number;
      aliases: string[];
      /** False for a notice from the provider that only looks like a message, such as a changed number. */
      opensWindow: boolean;
      /** The provider's message object and the sender's profile name, for the tenant's event. */
      message: unknown;
      profileName: string | undefined;
    }
  | { kind: 'preference'; atMs: number; aliases: string[]; marketing: 'stop' | 'resume' }
  | { kind: 'template'; name: string; language: string; usable: boolean; cause: string }
  /** Trouble that names no message: a throttle of the number, a restricted account. */
  | { kind: 'trouble'; outcome: Extract<Outcome, { kind: 'throttled' | 'held' }> }
  | { kind: 'restored' }
  /** Nothing to act on, but an operator should hear of it: a new messaging limit, a throughput upgrade. */
  | {
      kind: 'advice';
      message: string;
      /** The same without a template's name. */
      unnamed?: string;
    }
  | { kind: 'other' };
