import type { Settings } from './settings.js';

type Directory = 'accounts' | 'numbers' | 'tenants';
type Changed<Entries> = Entries extends Map<string, infer Entry> ? Map<string, Entry | undefined> : never;

/** New settings as a difference, so that adding one tenant to ten thousand costs as little as adding the first. */
export type SettingsChange = Omit<Settings, Directory> & { [Kind in Directory]: Changed<Settings[Kind]> };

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
  for (const [name, entry] of changed) {
    if (entry) entries.set(name, entry);
    else entries.delete(name);
  }
  return entries;
}
