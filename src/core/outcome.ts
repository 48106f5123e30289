export interface ProviderError {
  /** The provider's code. Null where it gave none: a timeout, a refused connection, a proxy's error page. */
  code: number | null;
  message: string;
}

/** `outreach` is all that a number sends outside the 24-hour window; `templates` is every template of an account. */
export type HoldScope = 'token' | 'account' | 'waba' | 'number' | 'outreach' | 'template' | 'templates';

/** Whether a rejection is likely to repeat for the other rows of a campaign. */
export type Blame =
  | 'recipient' // this person only
  | 'content' // perhaps every row: a campaign pauses when it keeps coming
  | 'template'; // certainly every row: a campaign pauses at once and keeps the row

/** How one attempt ended, whether an HTTP reply, a webhook or crash recovery says so. */
export type Outcome =
  | {
      kind: 'accepted';
      providerId: string;
      aliases?: string[];
      pauseAccountMs?: number;
      /** The provider holds it while it assesses the template, and then sends or fails it. */
      heldByProvider?: true;
    }
  | { kind: 'throttled'; scope: 'number' | 'recipient' | 'account'; error: ProviderError; retryAfterMs?: number }
  | {
      kind: 'deferred';
      error: ProviderError;
      /** Counts towards an outage hold. */
      serverFault: boolean;
      /** Fewer attempts than the lane allows, and the reason to fail with after them. */
      limit?: { attempts: number; reason: string };
      retryAfterMs?: number;
    }
  | { kind: 'held'; scope: HoldScope; cause: string; error: ProviderError; retryAfterMs?: number }
  | { kind: 'rejected'; reason: string; blame: Blame; error: ProviderError; optsOut?: boolean }
  | { kind: 'unknown'; error: ProviderError }
  | {
      kind: 'unsent';
      error: ProviderError;
      /** It was never tried, so it says nothing of the provider. */
      wasHandedBack?: true;
    };

export type Receipt = { kind: 'sent' | 'delivered' | 'read' };

/** How a result arrived. */
export type Channel = 'reply' | 'webhook';

export function isReceipt(result: Outcome | Receipt): result is Receipt {
  return result.kind === 'sent' || result.kind === 'delivered' || result.kind === 'read';
}
