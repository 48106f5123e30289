import { hashKey } from '../config/keys.js';
import type { Settings } from '../core/settings.js';
import { ADMIN, type Caller } from './caller.js';

const callersBySettings = new WeakMap<Settings, Map<string | undefined, Caller>>();

/** Keys are looked up by their hashes, so the time that it takes says nothing about any of them. */
export function callerWithKey(settings: Settings, key: string): Caller | undefined {
  let callers = callersBySettings.get(settings);
  if (!callers) {
    callers = new Map([...settings.tenants.values()].map(({ name, keyHash }) => [keyHash, { tenant: name }]));
    callers.set(settings.adminKeyHash, ADMIN);
    callersBySettings.set(settings, callers);
  }
  return callers.get(hashKey(key));
}
