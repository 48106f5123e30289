import { hashKey } from '../../config/keys.js';
import { tenantsWithKeyHash } from '../../core/lookups.js';
import type { Settings } from '../../core/settings.js';
import { ADMIN, type Caller } from './caller.js';

/** Keys are looked up by their hashes, so the time that it takes says nothing about any of them. */
export function callerWithKey(settings: Settings, key: string): Caller | undefined {
  const keyHash = hashKey(key);
  if (keyHash === settings.adminKeyHash) return ADMIN;
  const [tenant] = tenantsWithKeyHash(settings.tenants, keyHash);
  return tenant && { tenant: tenant.name };
}
