import { eraseContact } from '../../api/erase.js';
import { Erased, EraseRequest } from '../../shapes/directory.js';
import type { Route } from '../route.js';

export const eraseRoutes: Route[] = [
  {
    method: 'POST',
    url: '/v1/contacts/erase',
    operationId: 'eraseContact',
    summary: 'Remove a person’s data, under every alias',
    access: 'tenant',
    body: EraseRequest,
    response: Erased,
    handle: ({ service, caller, body }) => eraseContact(service, caller, body),
  },
];
