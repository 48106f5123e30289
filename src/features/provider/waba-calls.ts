/** With the routine look-ups, this stays within 200 an hour, the lower of Meta's limits on calls about one WABA. */
const EVERY_MS = 24_000;
const BURST = 20;

/** The look-ups about one WABA: how many more may be made, and how its latest listing went. */
export class WabaCalls {
  /** The provider has asked for no calls before this. */
  pausedUntilMs = 0;
  listedAtMs = -Infinity;
  /** It may be under way. */
  listing: Promise<unknown> | undefined;
  /** It stands in for look-ups of changed templates that could not be made. */
  owedListing: NodeJS.Timeout | undefined;
  /** When the whole allowance will have come back. */
  private fullAtMs = 0;
  private readonly notBeforeMs = new Map<string, number>();

  /** Whether `subject` may be asked about now. If so, it may not again for `restMs`. */
  take(subject: string, nowMs: number, restMs: number): boolean {
    if (nowMs < (this.notBeforeMs.get(subject) ?? 0) || this.fullAtMs - nowMs > (BURST - 1) * EVERY_MS) return false;
    this.spend(nowMs);
    for (const [each, atMs] of this.notBeforeMs) if (atMs <= nowMs) this.notBeforeMs.delete(each);
    this.notBeforeMs.set(subject, nowMs + restMs);
    return true;
  }

  spend(nowMs: number): void {
    this.fullAtMs = Math.max(this.fullAtMs, nowMs) + EVERY_MS;
  }
}
