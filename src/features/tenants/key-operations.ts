import { randomBytes } from 'node:crypto';
import { Type } from '@sinclair/typebox';
import { hashKey } from '../../config/keys.js';
import { FairlaneError } from '../../core/refusal.js';
import { isoTime } from '../../core/time.js';
import { checker } from '../../schema/checker.js';
import { Name } from '../../schema/scalars.js';
import { operation } from '../../service/operation.js';
import type { Service } from '../../service/service.js';
import type { ApiKey, KeyBody } from './api-keys.js';
import { notFound } from './caller.js';
import { CreatedKey, KeyRequest, KeyView } from './schemas.js';

const MAX_KEYS = 100;

const checkName = checker(Name);
const checkRequest = checker(KeyRequest);

// For the admin alone: a tenant's key that leaked must not be able to make itself a successor.
const ON_KEYS = { url: '/v1/tenants/:name/keys', access: 'admin' } as const;

export const keyOperations = {
  /** The key is in the answer, and is never shown again. */
  createKey: operation({
    ...ON_KEYS,
    method: 'POST',
    summary: 'Make a key for a tenant. It is shown only this once',
    body: KeyRequest,
    status: 201,
    response: CreatedKey,
    async run(service, _caller, tenant: string, request: KeyRequest = {}): Promise<CreatedKey> {
      const { label = '', role = 'full' } = checkRequest(request);
      const id = `key_${randomBytes(8).toString('hex')}`;
      const key = `flk_${randomBytes(32).toString('base64url')}`;
      const body: KeyBody = { tenant, label, role, createdAtMs: service.clock.nowMs() };
      await service.engine.directory.writeKey(id, () => {
        if (keysOf(service, tenant).length >= MAX_KEYS)
          throw new FairlaneError('conflict', `${tenant} has ${MAX_KEYS} keys. Revoke one that is no longer used.`);
        return { body: JSON.stringify(body), sealed: null, claim: hashKey(key) };
      });
      return { ...viewOf(id, body, 0), key };
    },
  }),

  listKeys: operation({
    ...ON_KEYS,
    method: 'GET',
    summary: 'List the keys that were made for a tenant, oldest first',
    response: Type.Object({ data: Type.Array(KeyView) }),
    async run(service, _caller, tenant: string): Promise<{ data: KeyView[] }> {
      await service.engine.directory.catchUp();
      const keys = keysOf(service, tenant);
      const stored = new Map(await service.store.directory.lastUses(keys.map(({ id }) => id)));
      return { data: keys.map((key) => viewOf(key.id, key, Math.max(key.usedAtMs, stored.get(key.id) ?? 0))) };
    },
  }),

  revokeKey: operation({
    ...ON_KEYS,
    method: 'DELETE',
    url: '/v1/tenants/:name/keys/:id',
    summary: 'Revoke a key',
    response: Type.Object({ deleted: Type.String() }),
    async run(service, _caller, tenant: string, id: string): Promise<{ deleted: string }> {
      await service.engine.directory.writeKey(id, () => {
        if (!keysOf(service, tenant).some((key) => key.id === id)) throw notFound('key');
        return undefined;
      });
      return { deleted: id };
    },
  }),
};

function keysOf({ engine, settings }: Service, tenant: string): ApiKey[] {
  const keys = engine.directory.keys.ofTenant(checkName(tenant, 'name'));
  if (keys.length > 0 || settings.tenants.has(tenant)) return keys;
  throw new FairlaneError('not_found', `There is no tenants.${tenant}.`);
}

function viewOf(id: string, { tenant, label, role, createdAtMs }: KeyBody, usedAtMs: number): KeyView {
  return { id, tenant, label, role, createdAt: isoTime(createdAtMs), lastUsedAt: usedAtMs ? isoTime(usedAtMs) : null };
}
