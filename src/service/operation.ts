import type { TSchema } from '@sinclair/typebox';
import type { Role } from '../core/settings.js';
import type { Caller } from '../features/tenants/caller.js';
import type { Service } from './service.js';

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** What the OpenAPI document says of a call. */
export interface Description {
  method: Method;
  url: string;
  summary: string;
  /** `bytes` gives the body as a Buffer, and `stream` leaves it unread, whatever its Content-Type. */
  body?: TSchema | 'bytes' | 'stream';
  bodyLimitBytes?: number;
  query?: TSchema;
  headers?: TSchema;
  status?: number;
  /** A schema of JSON, or another content type. */
  response: TSchema | string;
}

/** An HTTP request, unchecked. */
export interface HttpInput {
  /** The path's parameters, in order. */
  params: string[];
  query: Record<string, unknown>;
  /** For a `stream`, an `AsyncIterable<Uint8Array>`. */
  body: unknown;
  header(name: string): string | undefined;
}

export interface HttpOutput {
  body: unknown;
  headers?: Record<string, string>;
}

/** One thing that fairlane can be asked to do. Its route, OpenAPI entry, access check and `start()` method follow from it. */
export interface Operation<Args extends unknown[] = never, Output = unknown> extends Description {
  /** `tenant` lets the admin in too. */
  access: 'tenant' | 'admin';
  /** The role of key that may call it besides `full`. By default `read` for a GET, and otherwise none. */
  role?: Role | 'any';
  /** Calls that need the `full` role go into the audit log. False is for one that changes nothing. */
  audit?: false;
  /** The name that a generated client gives it, if not its name in the table. */
  operationId?: string;
  /** By default, the arguments are the path's parameters, and then the body or else the query. */
  fromHttp?(input: HttpInput): unknown[];
  /** By default, the output is the body. */
  toHttp?(output: NoInfer<Output>, input: HttpInput): HttpOutput;
  /** Checks its own arguments, so that HTTP and `start()` refuse alike. */
  run(service: Service, caller: Caller, ...args: Args): Promise<Output>;
}

export function operation<Args extends unknown[], Output>(declared: Operation<Args, Output>): Operation<Args, Output> {
  return declared;
}

export function roleFor({ method, role }: Pick<Operation, 'method' | 'role'>): Role | 'any' {
  return role ?? (method === 'GET' ? 'read' : 'full');
}

/** A nested table gives a nested object on the `Sender`, as in `sender.tenants.put()`. */
export interface OperationTable {
  [name: string]: Operation | OperationTable;
}

export function isOperation(entry: Operation | OperationTable): entry is Operation {
  return typeof entry.run === 'function';
}
