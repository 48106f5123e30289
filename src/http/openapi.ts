import swagger from '@fastify/swagger';
import type { FastifyInstance, FastifySchema } from 'fastify';
import { ErrorReply } from '../shapes/common.js';
import { VERSION } from '../version.js';
import type { Route } from './route.js';

const FILE = { type: 'string', format: 'binary' };

export async function describeApi(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'fairlane', version: VERSION },
      components: { securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
    },
  });
}

export function schemaOf({
  operationId,
  summary,
  access,
  body,
  query,
  headers,
  status = 200,
  response,
}: Route): FastifySchema {
  const success = typeof response === 'string' ? { content: { [response]: { schema: { type: 'string' } } } } : response;
  const schema = {
    operationId,
    summary: access === 'admin' ? `${summary} (admin)` : summary,
    security: access === 'public' ? [] : [{ key: [] }],
    body: typeof body === 'string' ? FILE : body,
    consumes: typeof body === 'string' ? ['*/*'] : undefined,
    querystring: query,
    headers,
    response: { [status]: { description: summary, ...success }, default: { description: 'A refusal', ...ErrorReply } },
  };
  // `expected` words our refusals, and is no part of JSON Schema.
  return JSON.parse(JSON.stringify(schema, (key, value) => (key === 'expected' ? undefined : value)));
}
