import { hashKey } from '../../config/keys.js';
import { lookup, setEntry, tenantsWithKeyHash } from '../../core/lookups.js';
import { FairlaneError } from '../../core/refusal.js';
import type { Role } from '../../core/settings.js';
import type { Context } from '../../runtime/context.js';
import type { Caller } from './caller.js';
import type { StoredKey } from './queries/directory.js';

const STORE_USE_EVERY_MS = 60_000;

const settingsKey = (id: 'adminKey' | 'key', hash: string): Caller['key'] => ({ id, label: null, role: 'full', hash });

/** What is stored of a key, beside its hash. */
export interface KeyBody {
  tenant: string;
  label: string;
  role: Role;
  createdAtMs: number;
}

export interface ApiKey extends KeyBody {
  id: string;
  hash: string;
  /** On this node. */
  usedAtMs: number;
  useStoredAtMs: number;
}

const withHash = lookup<ApiKey>(({ hash }) => [hash]);
const ofTenant = lookup<ApiKey>(({ tenant }) => [tenant]);

/** Tells who holds a key, and whether its role allows a call. Every way in that takes a key asks here. */
export class ApiKeys {
  private readonly byId = new Map<string, ApiKey>();

  constructor(private readonly context: Context) {}

  take({ name: id, body, claim: hash }: StoredKey): void {
    // A key never changes, and a reload reads it again.
    if (body !== null && this.byId.has(id)) return;
    setEntry(
      this.byId,
      id,
      body === null ? undefined : { ...JSON.parse(body), id, hash, usedAtMs: 0, useStoredAtMs: 0 },
    );
  }

  ofTenant(tenant: string): ApiKey[] {
    return ofTenant(this.byId, tenant);
  }

  /** Undefined for a key that is nobody's. Refuses one whose role is neither `full` nor the one allowed. */
  callerWith(key: string, allowed: Role | 'any'): Caller | undefined {
    const caller = this.holderOf(hashKey(key));
    const role = caller?.key?.role ?? 'full';
    if (role === 'full' || role === allowed || allowed === 'any') return caller;
    const needed = allowed === 'full' ? 'full' : `${allowed} or full`;
    throw new FairlaneError('forbidden', `This key has the role ${role}. Use one with the role ${needed}.`);
  }

  /** For a call that has waited. */
  refuseIfRevoked({ tenant, key }: Caller): void {
    const holder = key && this.holderOf(key.hash);
    if (key && (!holder || holder.tenant !== tenant))
      throw new FairlaneError('unauthorized', 'This key has been revoked.');
  }

  /** Keys are looked up by their hashes, so the time that it takes says nothing about any of them. */
  private holderOf(hash: string): Caller | undefined {
    const { adminKeyHash, tenants } = this.context.settings;
    if (hash === adminKeyHash) return { tenant: undefined, key: settingsKey('adminKey', hash) };
    const [key] = withHash(this.byId, hash);
    if (key) return tenants.has(key.tenant) ? this.use(key) : undefined;
    const [tenant] = tenantsWithKeyHash(tenants, hash);
    return tenant && { tenant: tenant.name, key: settingsKey('key', hash) };
  }

  private use(key: ApiKey): Caller {
    key.usedAtMs = this.context.clock.nowMs();
    if (key.usedAtMs - key.useStoredAtMs >= STORE_USE_EVERY_MS) {
      key.useStoredAtMs = key.usedAtMs;
      this.context.store.directory.keysUsed(key.id).catch(() => {});
    }
    return { tenant: key.tenant, key };
  }
}
