/** Keeps what was set lately. Entries go a generation at a time, so none needs a timer or a scan. */
export class RecentMap<Key, Value> {
  private young = new Map<Key, Value>();
  private old = new Map<Key, Value>();
  private weight = 0;

  /** It holds twice `generationWeight` at most. */
  constructor(private readonly generationWeight: number) {}

  get isEmpty(): boolean {
    return this.young.size === 0 && this.old.size === 0;
  }

  get(key: Key): Value | undefined {
    return this.young.get(key) ?? this.old.get(key);
  }

  set(key: Key, value: Value, weight = 1): void {
    const { size } = this.young;
    if (this.young.set(key, value).size === size) return;
    this.old.delete(key);
    this.weight += weight;
    if (this.weight >= this.generationWeight) this.turnOver();
  }

  delete(key: Key): void {
    this.young.delete(key);
    this.old.delete(key);
  }

  clear(): void {
    this.young.clear();
    this.turnOver();
  }

  /** Forgets the older generation. */
  turnOver(): void {
    this.old = this.young;
    this.young = new Map();
    this.weight = 0;
  }
}
