import type { Context } from '../../runtime/context.js';
import type { Caller } from '../tenants/caller.js';
import type { AuditAction } from './action.js';

/** The action has been taken, so a store that fails now must not make the call look refused. The log then has the entry. */
export async function record({ store, log }: Context, { tenant, key }: Caller, action: AuditAction): Promise<void> {
  const entry = {
    ...action,
    admin: tenant === undefined,
    key: key?.id ?? null,
    keyLabel: key?.label ?? null,
    tenant: tenant ?? action.tenant,
  };
  await store.audit.add(entry).catch(() => log.error({ audit: entry }, 'an audit entry could not be stored'));
}
