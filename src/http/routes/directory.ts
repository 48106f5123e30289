import { type TObject, Type } from '@sinclair/typebox';
import { type EntryInputs, entriesOf } from '../../api/directory.js';
import { AccountConfig, NumberConfig, TenantConfig } from '../../config/schema.js';
import type { EntryKind } from '../../core/settings-change.js';
import { Fields, Nullable, PageOf } from '../../shapes/common.js';
import { EntryFacts, EntryQuery } from '../../shapes/directory.js';
import type { Route } from '../route.js';

const Kept = Type.Optional(
  Nullable(Type.String({ writeOnly: true, description: 'Left out, it is kept. Null removes it.' })),
);
const Events = Type.Optional(Fields({ url: TenantConfig.properties.events.properties.url, secret: Kept }));

function routesOf(kind: EntryKind, noun: string, body: TObject): Route[] {
  const response = Type.Object({ ...EntryFacts.properties, ...Type.Omit(body, ['key', 'token']).properties });
  const one = { url: `/v1/${kind}/:name`, access: 'admin', response } as const;
  return [
    {
      method: 'GET',
      url: `/v1/${kind}`,
      operationId: `list${noun}s`,
      summary: `List the ${kind} that were added through the API`,
      access: 'admin',
      query: EntryQuery,
      response: PageOf(response),
      handle: ({ service, query }) => entriesOf(service, kind).list(query),
    },
    {
      ...one,
      method: 'PUT',
      operationId: `put${noun}`,
      summary: `Add or replace one of the ${kind}`,
      body,
      handle: (call) => entriesOf(call.service, kind).put(call.param('name'), call.body as EntryInputs[EntryKind]),
    },
    {
      ...one,
      method: 'GET',
      operationId: `get${noun}`,
      summary: `Read one of the ${kind}, without its secrets`,
      handle: ({ service, param }) => entriesOf(service, kind).get(param('name')),
    },
    {
      ...one,
      method: 'DELETE',
      operationId: `delete${noun}`,
      summary: `Delete one of the ${kind}, once nothing needs it`,
      response: Type.Object({ deleted: Type.String() }),
      handle: ({ service, param }) => entriesOf(service, kind).delete(param('name')),
    },
  ];
}

export const directoryRoutes: Route[] = [
  ...routesOf('tenants', 'Tenant', Fields({ ...TenantConfig.properties, key: Kept, events: Events })),
  ...routesOf('accounts', 'Account', Fields({ ...AccountConfig.properties, token: Kept })),
  ...routesOf('numbers', 'Number', Fields({ ...NumberConfig.properties, token: Kept })),
];
