import type { Readable } from 'node:stream';
import { Value } from '@sinclair/typebox/value';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Caller } from '../../features/tenants/caller.js';
import { asObject, isObject } from '../../schema/json.js';
import {
  type Description,
  type HttpInput,
  isOperation,
  type Operation,
  type OperationTable,
} from '../../service/operation.js';
import { perform } from '../../service/perform.js';
import type { Service } from '../../service/service.js';

export interface HttpCall {
  service: Service;
  caller: Caller;
  body: unknown;
  query: Record<string, unknown>;
  /** A parameter of the path. */
  param(name: string): string;
  request: FastifyRequest;
  reply: FastifyReply;
}

/** What the server mounts. Most are made from the table of operations; the others exist only over HTTP. */
export interface HttpRoute extends Description {
  /** The name that a generated client gives it. */
  operationId: string;
  /** A `public` route checks what it needs itself. */
  access: Operation['access'] | 'public';
  role?: Operation['role'];
  handle(call: HttpCall): unknown;
}

/** For a route whose body is a `stream`. Stopping early leaves the socket open, so the caller still hears why. */
export function bodyStreamOf({ request }: HttpCall): AsyncIterable<Uint8Array> {
  return (request.raw as Readable).iterator({ destroyOnReturn: false });
}

export function routesOf(table: OperationTable): HttpRoute[] {
  return Object.entries(table).flatMap(([name, entry]) =>
    isOperation(entry) ? routeOf(name, entry) : routesOf(entry),
  );
}

function routeOf(name: string, operation: Operation): HttpRoute {
  return {
    operationId: name,
    ...operation,
    async handle(call) {
      const { service, caller, query, request, reply } = call;
      const params = Object.values(request.params as Record<string, string>);
      const body = operation.body === 'stream' ? bodyStreamOf(call) : call.body;
      const input = { params, query, body, header: (header: string) => request.headers[header]?.toString() };
      const args = operation.fromHttp?.(input) ?? [...params, requestOf(operation, input)];
      const output = await perform(service, operation, caller, args);
      if (!operation.toHttp) return output;
      const answer = operation.toHttp(output, input);
      reply.headers(answer.headers ?? {});
      return answer.body;
    },
  };
}

/** Fields in the query count as the body's. If `?dryRun=true` or `?tenant=` were ignored, a call would do too much. */
function requestOf({ body: schema }: Operation, { query, body }: HttpInput): unknown {
  if (!schema) return query;
  const hasQuery = typeof schema !== 'string' && Object.keys(query).length > 0;
  if (!hasQuery || !(body === undefined || isObject(body))) return body;
  return { ...asObject(Value.Convert(schema, { ...query })), ...body };
}
