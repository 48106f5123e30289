import type { FairlaneError } from '../core/refusal.js';

export const EXIT = {
  /** Refused, or done with a bad result. Running it again unchanged does not help. */
  failed: 1,
  /** The command line itself is wrong. */
  usage: 2,
  /** The daemon is away, stopping or full, or a wait ran out. The same command may work later. */
  tryLater: 3,
} as const;

export function exitCodeOf(error: FairlaneError): number {
  return error.retryable ? EXIT.tryLater : EXIT.failed;
}
