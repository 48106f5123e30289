/** 180 an hour and a burst, which stays within the lower of Meta's two limits on calls about one WABA. */
const EVERY_MS = 20_000;
const BURST = 20;

/** How many look-ups messages and webhooks may cause for one WABA, and when the provider has asked for none. */
export class Allowance {
  pausedUntilMs = 0;
  listedAtMs = Number.NEGATIVE_INFINITY;
  /** The latest listing of all its templates, which may be under way. */
  listing: Promise<unknown> | undefined;
  /** When all that has been used will have come back. */
  private fullAtMs = 0;
  private readonly notBeforeMs = new Map<string, number>();

  /** `subject` is then not asked about again for `restMs`. */
  take(subject: string, nowMs: number, restMs: number): boolean {
    if (nowMs < (this.notBeforeMs.get(subject) ?? 0) || this.fullAtMs - nowMs > (BURST - 1) * EVERY_MS) return false;
    this.fullAtMs = Math.max(this.fullAtMs, nowMs) + EVERY_MS;
    for (const [each, atMs] of this.notBeforeMs) if (atMs <= nowMs) this.notBeforeMs.delete(each);
    this.notBeforeMs.set(subject, nowMs + restMs);
    return true;
  }
}
