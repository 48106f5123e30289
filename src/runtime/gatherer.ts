const LONGEST_MS = 20;
/** With 64 callers or more, one group is then read while another is stored. */
const FULL_GROUP = 32;
/** How long a stream counts as a rush, once a group has filled before the last one was answered. */
const RUSH_MS = 100;

/**
 * Gathers a stream of items into groups, so that each group shares a commit. A commit writes whole pages and waits for
 * the disk, so it costs much the same for one item as for many.
 */
export class Gatherer<Item> {
  private readonly waiting: { item: Item; resolve(answer: Promise<void>): void }[] = [];
  private underWay = 0;
  /** The most that were open at once lately. Callers with that few connections cannot fill a larger group. */
  private expected = 1;
  private rushUntilMs = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  /** `take` returns an answer for each item. */
  constructor(private readonly take: (group: Item[], isRush: boolean) => Promise<void>[]) {}

  async add(item: Item): Promise<void> {
    try {
      await new Promise<void>((resolve) => {
        const count = this.waiting.push({ item, resolve });
        this.expected = Math.min(FULL_GROUP, Math.max(this.expected, count + this.underWay));
        if (count >= this.expected) this.release();
        else if (count === 1) this.timer = setTimeout(() => this.expectFewer(), LONGEST_MS);
      });
    } finally {
      this.underWay -= 1;
    }
  }

  release(): void {
    clearTimeout(this.timer);
    const group = this.waiting.splice(0);
    const [isFull, nowMs] = [group.length === FULL_GROUP, performance.now()];
    if (isFull && this.underWay > 0) this.rushUntilMs = nowMs + RUSH_MS;
    this.underWay += group.length;
    const items = group.map(({ item }) => item);
    const answers = this.take(items, isFull && nowMs < this.rushUntilMs);
    for (const [index, { resolve }] of group.entries()) resolve(answers[index] as Promise<void>);
  }

  private expectFewer(): void {
    this.expected = this.waiting.length;
    this.release();
  }
}
