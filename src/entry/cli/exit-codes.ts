import type { FairlaneError } from '../../core/refusal.js';

export const EXIT = {
  /** Refused, or done with a bad result. Running it again unchanged does not help. */
  failed: 1,
  /** The command line itself is wrong. */
  usage: 2,
  /** The daemon is away, stopping or full. The same command may work later. */
  tryLater: 3,
  /** Queued, but not as far along as was waited for. The same command would send it twice. */
  pending: 4,
} as const;

export function exitCodeOf(error: FairlaneError): number {
  return error.retryable ? EXIT.tryLater : EXIT.failed;
}
