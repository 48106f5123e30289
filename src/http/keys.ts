import { hashKey } from '../config/keys.js';
import { FairlaneError } from '../core/refusal.js';
import type { Settings } from '../core/settings.js';
import { ADMIN, type Caller } from '../intake/caller.js';

const callersBySettings = new WeakMap<Settings, Map<string | undefined, Caller>>();

export function bearerOf(authorization: string | undefined): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(authorization ?? '')?.[1];
}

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

export function authenticate(
  settings: Settings,
  authorization: string | undefined,
  access: 'tenant' | 'admin',
): Caller {
  const key = bearerOf(authorization);
  if (key === undefined)
    throw new FairlaneError('unauthorized', 'There is no key. Send the header "Authorization: Bearer KEY".');
  const caller = callerWithKey(settings, key);
  if (!caller) throw new FairlaneError('unauthorized', 'The key is neither a tenant’s key nor the adminKey.');
  if (access === 'admin' && caller !== ADMIN) throw new FairlaneError('forbidden', 'This call needs the adminKey.');
  return caller;
}
