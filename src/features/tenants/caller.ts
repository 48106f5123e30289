import { FairlaneError, invalid } from '../../core/refusal.js';
import type { NumberSettings, Role, Settings } from '../../core/settings.js';

/** Who is asking. The admin, and a program that embeds fairlane, have no tenant and see everything. */
export interface Caller {
  tenant: string | undefined;
  /** `adminKey`, `key` for the one in a tenant's settings, or the id of one that fairlane made. None when embedded. */
  key?: { id: string; label: string | null; role: Role; hash: string };
}

export const ADMIN: Caller = { tenant: undefined };

/** The one tenant whose things a query may show, if it is limited to one. */
export function scopeOf(caller: Caller, named: string | undefined, path = 'tenant'): string | undefined {
  if (caller.tenant === undefined || named === undefined || named === caller.tenant) return caller.tenant ?? named;
  throw invalid(
    [{ path, message: `is not the tenant of this key. Leave it out, or write "${caller.tenant}".` }],
    'forbidden',
  );
}

/** The tenant on whose behalf something is done. */
export function actingTenant(settings: Settings, caller: Caller, named: string | undefined, path = 'tenant'): string {
  const tenant = scopeOf(caller, named, path);
  if (tenant !== undefined && settings.tenants.has(tenant)) return tenant;
  const fault = tenant === undefined ? 'is missing' : 'is not a known tenant';
  throw invalid([
    { path, message: `${fault}. Write the tenant that this is for${suchAs([...settings.tenants.keys()])}.` },
  ]);
}

/** Another tenant's number gets the same answer as one that does not exist. */
export function numberFor(settings: Settings, tenant: string | undefined, name: string, path = 'from'): NumberSettings {
  const number = settings.numbers.get(name);
  if (number && mayUse(tenant, number)) return number;
  const own = [...settings.numbers.values()].filter((each) => mayUse(tenant, each)).map((each) => each.name);
  const whose = tenant === undefined ? 'a known number' : `a number of tenant ${tenant}`;
  throw invalid([{ path, message: `is not ${whose}. Write a number's name from the configuration${suchAs(own)}.` }]);
}

export function mayUse(tenant: string | undefined, number: NumberSettings): boolean {
  return tenant === undefined || usersOf(number).has(tenant);
}

export function notFound(what: string): FairlaneError {
  return new FairlaneError('not_found', `There is no ${what} with that id.`);
}

const users = new WeakMap<NumberSettings, Set<string>>();

function usersOf(number: NumberSettings): Set<string> {
  if (!users.has(number)) users.set(number, new Set(number.tenants));
  return users.get(number) as Set<string>;
}

function suchAs(names: string[]): string {
  return names.length === 0
    ? ''
    : `, such as ${names
        .slice(0, 3)
        .map((name) => `"${name}"`)
        .join(' or ')}`;
}
