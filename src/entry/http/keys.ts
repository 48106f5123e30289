import { FairlaneError } from '../../core/refusal.js';
import type { Caller } from '../../features/tenants/caller.js';
import { roleFor } from '../../service/operation.js';
import type { Service } from '../../service/service.js';
import type { HttpRoute } from './route.js';

/** A name that no tenant can have. */
const NOBODY: Caller = { tenant: '' };

/** Who is calling, provided that they may call this route. */
export function authorize(service: Service, authorization: string | undefined, route: HttpRoute): Caller {
  if (route.access === 'public') return NOBODY;
  const key = /^Bearer +(\S.*)$/i.exec(authorization ?? '')?.[1];
  if (key === undefined)
    throw new FairlaneError('unauthorized', 'There is no key. Send the header "Authorization: Bearer KEY".');
  const isAdmins = route.access === 'admin';
  const caller = service.engine.directory.keys.callerWith(key, isAdmins ? 'any' : roleFor(route));
  if (!caller) throw new FairlaneError('unauthorized', 'The key is neither a tenant’s key nor the adminKey.');
  if (isAdmins && caller.tenant !== undefined) throw new FairlaneError('forbidden', 'This call needs the adminKey.');
  return caller;
}
