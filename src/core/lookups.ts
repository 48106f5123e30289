import type { NumberSettings, TenantSettings } from './settings.js';

// Ways to find an entry of the settings by something other than its name.

type KeysOf<Entry> = (entry: Entry) => (string | undefined)[];

class Index<Entry> {
  readonly byKey = new Map<string, Set<Entry>>();

  constructor(private readonly keysOf: KeysOf<Entry>) {}

  add(entry: Entry): void {
    for (const key of this.keysOf(entry))
      if (key !== undefined) this.byKey.set(key, (this.byKey.get(key) ?? new Set()).add(entry));
  }

  remove(entry: Entry): void {
    for (const key of this.keysOf(entry)) {
      const found = key === undefined ? undefined : this.byKey.get(key);
      if (found?.delete(entry) && found.size === 0) this.byKey.delete(key as string);
    }
  }
}

const indexes = new WeakMap<object, Map<unknown, unknown>>();

function indexesOf<Entry>(entries: Map<string, Entry>): Map<KeysOf<Entry>, Index<Entry>> {
  if (!indexes.has(entries)) indexes.set(entries, new Map());
  return indexes.get(entries) as Map<KeysOf<Entry>, Index<Entry>>;
}

/** The index is built on first use, and `setEntry` keeps it in step. */
export function lookup<Entry>(keysOf: KeysOf<Entry>): (entries: Map<string, Entry>, key: string) => Entry[] {
  return (entries, key) => {
    let index = indexesOf(entries).get(keysOf);
    if (!index) {
      index = new Index(keysOf);
      for (const entry of entries.values()) index.add(entry);
      indexesOf(entries).set(keysOf, index);
    }
    return [...(index.byKey.get(key) ?? [])];
  };
}

/** Adds, replaces or removes one entry. */
export function setEntry<Entry>(entries: Map<string, Entry>, name: string, entry: Entry | undefined): void {
  const before = entries.get(name);
  for (const index of indexesOf(entries).values()) {
    if (before) index.remove(before);
    if (entry) index.add(entry);
  }
  if (entry) entries.set(name, entry);
  else entries.delete(name);
}

export const tenantsWithKeyHash = lookup<TenantSettings>(({ keyHash }) => [keyHash]);
/** The number with this phone number id, or the numbers of this WhatsApp Business Account id. */
export const numbersWithId = lookup<NumberSettings>(({ phoneNumberId, wabaId }) => [phoneNumberId, wabaId]);
export const numberWithPhoneNumberId = (numbers: Map<string, NumberSettings>, id: string): NumberSettings | undefined =>
  numbersWithId(numbers, id).find(({ phoneNumberId }) => phoneNumberId === id);
export const numbersOfAccount = lookup<NumberSettings>(({ account }) => [account]);
export const numbersOfTenant = lookup<NumberSettings>(({ tenants }) => tenants);
