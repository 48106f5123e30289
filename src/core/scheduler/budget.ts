/** Tokens that a limiter grants, a batch at a time and at most `perSecond` of them in each of its seconds. */
export class Budget {
  perSecond = 0;
  /** Granted, and not yet used. */
  tokens = 0;

  constructor(
    private readonly grantsPerSecond: number,
    private readonly onGrant: () => void,
  ) {}

  /** A second's budget is a whole number of these, so none of it is left over. */
  get grantSize(): number {
    return this.perSecond < this.grantsPerSecond ? 1 : this.perSecond / this.grantsPerSecond;
  }

  /** One grant is kept in stock, so that no send waits for the limiter's answer. */
  get wantsGrant(): boolean {
    return this.perSecond > 0 && this.tokens < this.grantSize;
  }

  resize(perSecond: number): void {
    this.perSecond = perSecond;
    this.tokens = Math.min(this.tokens, 2 * this.grantSize);
  }

  grant(count: number): void {
    this.tokens += count;
    this.onGrant();
  }
}
