import { type TObject, Type } from '@sinclair/typebox';
import { AccountConfig, EventsConfig, NumberConfig, TenantConfig } from '../../config/schema.js';
import type { EntryKind } from '../../core/settings-change.js';
import { Fields, Nullable, PageOf } from '../../schema/common.js';
import { operation } from '../../service/operation.js';
import { auditOperations } from '../audit/operations.js';
import { type EntryInputs, type EntryPatch, entriesOf } from './entries.js';
import { keyOperations } from './key-operations.js';
import { reload } from './reload.js';
import { EntryFacts, EntryQuery } from './schemas.js';

const Kept = Type.Optional(
  Nullable(Type.String({ writeOnly: true, description: 'Left out, it is kept. Null removes it.' })),
);
const Events = Type.Optional(Fields({ ...EventsConfig.properties, secret: Kept, previousSecret: Kept }));

function operationsOn<Kind extends EntryKind>(kind: Kind, noun: string, body: TObject) {
  const response = Type.Object({ ...EntryFacts.properties, ...Type.Omit(body, ['key', 'token']).properties });
  const one = { url: `/v1/${kind}/:name`, access: 'admin', response } as const;
  return {
    list: operation({
      method: 'GET',
      url: `/v1/${kind}`,
      operationId: `list${noun}s`,
      summary: `List the ${kind} that were added through the API`,
      access: 'admin',
      query: EntryQuery,
      response: PageOf(response),
      run: (service, _caller, query?: EntryQuery) => entriesOf(service, kind).list(query),
    }),
    put: operation({
      ...one,
      method: 'PUT',
      operationId: `put${noun}`,
      summary: `Add or replace one of the ${kind}`,
      body,
      run: (service, _caller, name: string, value: EntryInputs[Kind]) => entriesOf(service, kind).put(name, value),
    }),
    patch: operation({
      ...one,
      method: 'PATCH',
      operationId: `patch${noun}`,
      summary: `Change only the given fields of one of the ${kind}. Null removes a field`,
      body: Type.Partial(body),
      run: (service, _caller, name: string, change: EntryPatch<Kind>) => entriesOf(service, kind).patch(name, change),
    }),
    get: operation({
      ...one,
      method: 'GET',
      operationId: `get${noun}`,
      summary: `Read one of the ${kind}, without its secrets`,
      run: (service, _caller, name: string) => entriesOf(service, kind).get(name),
    }),
    delete: operation({
      ...one,
      method: 'DELETE',
      operationId: `delete${noun}`,
      summary: `Delete one of the ${kind}, once nothing needs it`,
      response: Type.Object({ deleted: Type.String() }),
      run: (service, _caller, name: string) => entriesOf(service, kind).delete(name),
    }),
  };
}

export const tenantOperations = {
  tenants: operationsOn('tenants', 'Tenant', Fields({ ...TenantConfig.properties, key: Kept, events: Events })),
  accounts: operationsOn(
    'accounts',
    'Account',
    Fields({ ...Type.Omit(AccountConfig, ['tokenFile']).properties, token: Kept }),
  ),
  numbers: operationsOn(
    'numbers',
    'Number',
    Fields({ ...Type.Omit(NumberConfig, ['tokenFile']).properties, token: Kept }),
  ),
  ...keyOperations,
  reload,
  ...auditOperations,
};
