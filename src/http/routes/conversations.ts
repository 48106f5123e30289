import { Type } from '@sinclair/typebox';
import { recordInbound, takeover } from '../../api/conversations.js';
import { changeOptOuts, listOptOuts } from '../../api/opt-outs.js';
import { PageOf } from '../../shapes/common.js';
import {
  InboundRequest,
  InboundResult,
  OptOut,
  OptOutQuery,
  OptOutRequest,
  TakeoverRequest,
} from '../../shapes/conversation.js';
import type { Route } from '../route.js';

const optOutChange = {
  url: '/v1/opt-outs',
  access: 'tenant',
  body: OptOutRequest,
  response: Type.Object({ contacts: Type.Integer() }),
} as const;

export const conversationRoutes: Route[] = [
  {
    method: 'POST',
    url: '/v1/inbound',
    operationId: 'recordInbound',
    summary: 'Record that a customer wrote',
    access: 'admin',
    body: InboundRequest,
    response: InboundResult,
    handle: ({ service, body }) => recordInbound(service, body),
  },
  {
    method: 'POST',
    url: '/v1/conversations/takeover',
    operationId: 'takeover',
    summary: 'Skip the tenant’s queued replies in one conversation',
    access: 'tenant',
    body: TakeoverRequest,
    response: Type.Object({ skipped: Type.Integer() }),
    handle: ({ service, caller, body }) => takeover(service, caller, body),
  },
  {
    method: 'GET',
    url: '/v1/opt-outs',
    operationId: 'listOptOuts',
    summary: 'List who gets no campaigns from a number',
    access: 'tenant',
    query: OptOutQuery,
    response: PageOf(OptOut),
    handle: ({ service, caller, query }) => listOptOuts(service, caller, query),
  },
  {
    ...optOutChange,
    method: 'POST',
    operationId: 'addOptOuts',
    summary: 'Stop campaigns to these contacts',
    handle: ({ service, caller, body }) => changeOptOuts(service, caller, 'add', body),
  },
  {
    ...optOutChange,
    method: 'DELETE',
    operationId: 'removeOptOuts',
    summary: 'Allow campaigns to these contacts again',
    handle: ({ service, caller, body }) => changeOptOuts(service, caller, 'remove', body),
  },
];
