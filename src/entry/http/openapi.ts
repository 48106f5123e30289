import swagger from '@fastify/swagger';
import { Type } from '@sinclair/typebox';
import type { FastifyInstance, FastifySchema } from 'fastify';
import { CampaignRequest, CampaignView, RecipientReport } from '../../features/campaigns/schemas.js';
import { EVENTS, Event, PostedEvents } from '../../features/events/schemas.js';
import { MessageView, SendRequest } from '../../features/messages/schemas.js';
import { Explanation } from '../../monitor/schemas/explanation.js';
import { Status } from '../../monitor/schemas/status.js';
import { ErrorReply } from '../../schema/common.js';
import { VERSION } from '../../version.js';
import type { HttpRoute } from './route.js';

const FILE = { type: 'string', format: 'binary' };
const GraphRefusal = Type.Object({
  error: Type.Object({ code: Type.Integer(), message: Type.String() }, { additionalProperties: true }),
});

/** The shapes that a generated client knows by name. */
const NAMES = new Map<unknown, string>([
  [SendRequest, 'SendRequest'],
  [MessageView, 'Message'],
  [CampaignRequest, 'CampaignRequest'],
  [CampaignView, 'Campaign'],
  [RecipientReport, 'RecipientReport'],
  [Explanation, 'Explanation'],
  [Status, 'Status'],
  ...Object.entries(EVENTS).map(([name, shape]) => [shape, name] as const),
  [Event, 'Event'],
  [PostedEvents, 'PostedEvents'],
  [ErrorReply, 'Refusal'],
  [GraphRefusal, 'GraphRefusal'],
]);

const EVENT_POST = {
  operationId: 'postEvents',
  summary: 'What fairlane posts to a tenant’s `events.url`, signed as Standard Webhooks',
  parameters: ['webhook-id', 'webhook-timestamp', 'webhook-signature'].map((name) => ({
    name,
    in: 'header',
    required: true,
    schema: { type: 'string' as const },
  })),
  requestBody: { content: { 'application/json': { schema: { $ref: '#/components/schemas/PostedEvents' } } } },
  responses: { '2XX': { description: 'Taken. After any other answer, or none within 10 s, it is posted again' } },
};

export type RouteConfig = { route: HttpRoute };

export async function describeApi(app: FastifyInstance): Promise<void> {
  for (const [shape, $id] of NAMES) app.addSchema(published({ $id, ...(shape as object) }));
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'fairlane', version: VERSION },
      webhooks: { events: { post: EVENT_POST } },
      components: { securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
    },
    refResolver: { buildLocalReference: ({ $id }) => String($id) },
    transform: ({ route, url }) => ({
      schema: schemaOf((route.config as RouteConfig).route),
      // OpenAPI has neither patterns nor wildcards in a path.
      url: url.replace(/\(.*\)/, '').replace('*', ':path'),
    }),
  });
}

function schemaOf(route: HttpRoute): FastifySchema {
  const { url, operationId, summary, access, body, query, headers, status = 200, response } = route;
  // A Graph route is `public` only in that it checks its own token.
  const isGraph = url.startsWith('/v:version');
  const [type, schema] = typeof response === 'string' ? [response, Type.String()] : ['application/json', response];
  return published({
    operationId,
    summary: access === 'admin' ? `${summary} (admin)` : summary,
    security: access === 'public' && !isGraph ? [] : [{ key: [] }],
    body: typeof body === 'string' ? FILE : body,
    consumes: typeof body === 'string' ? ['*/*'] : undefined,
    querystring: query,
    headers,
    response: {
      [status]: { description: summary, content: { [type]: { schema } } },
      default: {
        description: 'A refusal',
        content: { 'application/json': { schema: isGraph ? GraphRefusal : ErrorReply } },
      },
    },
  });
}

/** Plain JSON Schema, with named shapes as references. `expected` only words our refusals. */
function published(schema: object): FastifySchema {
  const json = JSON.stringify(schema, (key, value) => {
    if (key === 'expected') return undefined;
    return NAMES.has(value) ? { $ref: `${NAMES.get(value)}#` } : value;
  });
  return JSON.parse(json);
}
