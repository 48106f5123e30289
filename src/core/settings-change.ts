import { setEntry } from './lookups.js';
import type { Settings } from './settings.js';

export type EntryKind = 'accounts' | 'numbers' | 'tenants';
export type EntryOf<Kind extends EntryKind> = Settings[Kind] extends Map<string, infer Entry> ? Entry : never;
/** Undefined stands for an entry that was removed. */
export type EntryChanges = { [Kind in EntryKind]: Map<string, EntryOf<Kind> | undefined> };

/** New settings as a difference, so that adding one tenant to ten thousand costs as little as adding the first. */
export type SettingsChange = Omit<Settings, EntryKind> & EntryChanges;

export function changeBetween(before: Settings | undefined, after: Settings): SettingsChange {
  return {
    ...after,
    accounts: difference(before?.accounts, after.accounts),
    numbers: difference(before?.numbers, after.numbers),
    tenants: difference(before?.tenants, after.tenants),
  };
}

/** Reuses the maps of `before`. */
export function applyChange(before: Settings | undefined, change: SettingsChange): Settings {
  return {
    ...change,
    accounts: patch(before?.accounts, change.accounts),
    numbers: patch(before?.numbers, change.numbers),
    tenants: patch(before?.tenants, change.tenants),
  };
}

function difference<Entry>(before: Map<string, Entry> | undefined, after: Map<string, Entry>) {
  const changed = new Map<string, Entry | undefined>();
  for (const [name, entry] of after) if (before?.get(name) !== entry) changed.set(name, entry);
  for (const name of before?.keys() ?? []) if (!after.has(name)) changed.set(name, undefined);
  return changed;
}

function patch<Entry>(entries: Map<string, Entry> = new Map(), changed: Map<string, Entry | undefined>) {
  for (const [name, entry] of changed) setEntry(entries, name, entry);
  return entries;
}
