const RENEW_AFTER_DELETES = 1024;

/**
 * A Map for entries that come and go with every message.
 *
 * V8 links each outgrown table of a Map to the next. Once one of them is old, the whole chain and all that it ever
 * held outlive the young collections, and wait for a full one. Starting a new Map now and then cuts the chain.
 */
export class ChurnMap<Key, Value> {
  private entries = new Map<Key, Value>();
  private deletes = 0;

  get size(): number {
    return this.entries.size;
  }

  has(key: Key): boolean {
    return this.entries.has(key);
  }

  get(key: Key): Value | undefined {
    return this.entries.get(key);
  }

  set(key: Key, value: Value): void {
    this.entries.set(key, value);
  }

  delete(key: Key): void {
    if (!this.entries.delete(key) || ++this.deletes < RENEW_AFTER_DELETES + this.entries.size) return;
    this.entries = new Map(this.entries);
    this.deletes = 0;
  }

  clear(): void {
    this.entries = new Map();
  }

  /** Oldest first. */
  values(): IterableIterator<Value> {
    return this.entries.values();
  }
}
