import { Value } from '@sinclair/typebox/value';
import { type FastifyInstance, type FastifyRequest, fastify } from 'fastify';
import { groupBy } from '../../core/collections.js';
import { FairlaneError } from '../../core/refusal.js';
import type { Caller } from '../../features/tenants/caller.js';
import { endOfTurn } from '../../runtime/turns.js';
import type { Service } from '../../service/service.js';
import { BodyMemory } from './body-memory.js';
import { sendError } from './errors.js';
import { parseBody } from './json-body.js';
import { authorize } from './keys.js';
import { describeApi, type RouteConfig } from './openapi.js';
import type { HttpRoute } from './route.js';
import { ROUTES } from './routes.js';

const BODY_LIMIT_BYTES = 1024 * 1024;
/** After this long, a stop cuts off the calls that are still open. */
const DRAIN_MS = 25_000;

/** Fastify remembers the parser only for a type that is named. */
const ANY_TYPE = ['application/json', '*'];

type Authorized = FastifyRequest & { caller: Caller };

export interface HttpServer {
  url: string;
  close(): Promise<void>;
}

export async function listen(
  service: Service,
  address: { host: string; port: number },
  extraRoutes: HttpRoute[] = [],
): Promise<HttpServer> {
  const app = fastify({
    bodyLimit: BODY_LIMIT_BYTES,
    requestTimeout: 30 * 60_000,
    return503OnClosing: false,
    routerOptions: { maxParamLength: 512 },
    frameworkErrors: (error, request, reply) => sendError(error, request, reply, service.log),
  });
  app.setErrorHandler((error: Error, request, reply) => sendError(error, request, reply, service.log));
  app.setNotFoundHandler(() => {
    throw new FairlaneError('not_found', 'There is no such route. /openapi.json lists them.');
  });
  app.removeAllContentTypeParsers();
  app.decorateRequest('caller');
  const memory = new BodyMemory();
  await describeApi(app);
  for (const [body, routes] of groupBy([...ROUTES, ...extraRoutes], ({ body }) =>
    typeof body === 'string' ? body : 'json',
  )) {
    void app.register(async (scope) => {
      readBodiesAs(scope, body);
      for (const route of routes) mount(scope, route, service, memory);
    });
  }

  const url = await app.listen({ ...address }).catch((error: Error) => {
    throw new FairlaneError(
      'unavailable',
      `Cannot listen on ${address.host}:${address.port} (${error.message}). Change \`listen\`.`,
    );
  });
  return { url, close: () => drain(app) };
}

function readBodiesAs(app: FastifyInstance, body: 'stream' | 'bytes' | 'json'): void {
  if (body === 'stream') return void app.addContentTypeParser('*', (_request, stream, done) => done(null, stream));
  // Whatever its Content-Type says: `curl -d` calls JSON a form.
  app.addContentTypeParser(ANY_TYPE, { parseAs: 'buffer' }, (request: FastifyRequest, bytes: Buffer) =>
    // Calls cost less in a row than between reads, and they reach the store together.
    endOfTurn().then(() => (body === 'bytes' ? bytes : parseBody(bytes, (request as Authorized).caller.tenant))),
  );
}

function mount(app: FastifyInstance, route: HttpRoute, service: Service, memory: BodyMemory): void {
  const { method, url, body, query, status = 200 } = route;
  app.route<{ Params: Record<string, string>; Querystring: Record<string, unknown> }, RouteConfig>({
    method,
    url,
    bodyLimit: route.bodyLimitBytes,
    // Not as its `schema`: the operations check their own input.
    config: { route },
    // Before the body is read, so that a stranger cannot make us read one.
    onRequest(request, reply, done) {
      if (service.stopping && url !== '/healthz')
        throw new FairlaneError('unavailable', 'fairlane is stopping. Try again.');
      const caller = authorize(service, request.headers.authorization, route);
      (request as Authorized).caller = caller;
      if (body === 'stream') done();
      else memory.admit(caller.tenant, request.raw, reply.raw, route.bodyLimitBytes ?? BODY_LIMIT_BYTES, done);
    },
    handler(request, reply) {
      reply.code(status);
      return route.handle({
        service,
        caller: (request as Authorized).caller,
        body: request.body,
        query: query ? (Value.Convert(query, { ...request.query }) as Record<string, unknown>) : request.query,
        param: (name) => request.params[name] ?? '',
        request,
        reply,
      });
    },
  });
}

async function drain(app: FastifyInstance): Promise<void> {
  // A connection that was busy when the close began would stay open, idle, until its keep-alive ran out.
  const sweeping = setInterval(() => app.server.closeIdleConnections(), 50);
  const cutOff = setTimeout(() => app.server.closeAllConnections(), DRAIN_MS);
  await app.close();
  clearInterval(sweeping);
  clearTimeout(cutOff);
}
