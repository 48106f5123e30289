import { FairlaneError } from '../../core/refusal.js';
import type { Settings } from '../../core/settings.js';
import { ADMIN, type Caller } from '../../features/tenants/caller.js';
import { callerWithKey } from '../../features/tenants/keys.js';

function bearerOf(authorization: string | undefined): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(authorization ?? '')?.[1];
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
