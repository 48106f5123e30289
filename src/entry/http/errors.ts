import type { IncomingMessage } from 'node:http';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { FairlaneError, invalid } from '../../core/refusal.js';
import type { Log } from '../../runtime/context.js';
import { refusalAnswer } from '../../whatsapp/graph-answers.js';
import { isGraphUrl } from '../../whatsapp/graph-paths.js';

const LINGER_MS = 5000;

/** Fastify's own refusals, in our words. */
function refusalFor(
  error: Error & { code?: string; statusCode?: number },
  request: FastifyRequest,
): FairlaneError | undefined {
  if (error instanceof FairlaneError) return error;
  if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    return invalid(
      [{ path: 'body', message: `is over ${request.routeOptions.bodyLimit} bytes. Send less in one call.` }],
      'too_large',
    );
  }
  const isTheCallers = (error.statusCode ?? 500) < 500 || request.raw.errored === error;
  return isTheCallers ? new FairlaneError('invalid_request', `${error.message}.`) : undefined;
}

export function sendError(error: Error, request: FastifyRequest, reply: FastifyReply, log: Log): void {
  const refusal = refusalFor(error, request);
  if (!refusal) log.error({ route: request.routeOptions.url, stack: error.stack }, 'a call failed');
  if (refusal?.retryable) reply.header('retry-after', '1');
  if (refusal?.code === 'unauthorized') reply.header('www-authenticate', 'Bearer');
  if (!request.raw.complete) discardTheRest(request.raw, reply);
  if (isGraphUrl(request.url)) {
    const { status, headers, body } = refusalAnswer(refusal);
    return void reply.code(status).headers(headers).send(body);
  }
  const body = refusal?.toJSON() ?? {
    code: 'internal',
    message: 'fairlane failed. Its log has the cause.',
    issues: [],
  };
  reply
    .code(refusal?.status ?? 500)
    .type('application/json')
    .send({ error: body });
}

/**
 * Closing on a caller who is still uploading resets the connection, and the refusal is lost with it.
 * So the rest is thrown away as it comes, though only for a while.
 */
function discardTheRest(body: IncomingMessage, reply: FastifyReply): void {
  // Fastify asks for that close itself when a body is over its limit.
  reply.removeHeader('connection');
  const cutOff = setTimeout(() => body.socket.destroy(), LINGER_MS).unref();
  body.once('close', () => clearTimeout(cutOff)).resume();
}
