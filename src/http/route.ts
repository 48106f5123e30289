import type { Readable } from 'node:stream';
import type { TSchema } from '@sinclair/typebox';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Service } from '../api/service.js';
import type { Caller } from '../intake/caller.js';

export interface Call {
  service: Service;
  caller: Caller;
  /** Unchecked: each operation checks its own input, so that HTTP and `start()` refuse alike. */
  body: unknown;
  query: Record<string, unknown>;
  /** A parameter of the path. */
  param(name: string): string;
  request: FastifyRequest;
  reply: FastifyReply;
}

/** One call of the API. Its schemas make the OpenAPI document. */
export interface Route {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  url: string;
  /** The name that a generated client gives it. */
  operationId: string;
  summary: string;
  /** `tenant` lets the admin in too. A `public` route checks what it needs itself. */
  access: 'public' | 'tenant' | 'admin';
  /** `bytes` gives the body as a Buffer, and `stream` leaves it unread, whatever its Content-Type. */
  body?: TSchema | 'bytes' | 'stream';
  bodyLimitBytes?: number;
  query?: TSchema;
  headers?: TSchema;
  status?: number;
  /** A schema of JSON, or another content type. */
  response: TSchema | string;
  handle(call: Call): unknown;
}

/** For a route whose body is a `stream`. Stopping early leaves the socket open, so the caller still hears why. */
export function bodyStreamOf({ request }: Call): AsyncIterable<Uint8Array> {
  return (request.raw as Readable).iterator({ destroyOnReturn: false });
}
