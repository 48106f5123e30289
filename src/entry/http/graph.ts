import { Type } from '@sinclair/typebox';
import { callGraph } from '../../features/graph/route.js';
import { bodyStreamOf, type HttpCall, type HttpRoute } from './route.js';

const VERSION = '/v:version(^\\d+\\.\\d+$)';
const MetaReply = Type.Object(
  {},
  { additionalProperties: true, description: 'Meta’s reply. Errors have Meta’s shape too' },
);

async function handle(call: HttpCall): Promise<string | Uint8Array> {
  const { method, url, headers } = call.request;
  const hangUp = new AbortController();
  call.reply.raw.once('close', () => call.reply.raw.writableEnded || hangUp.abort());
  const hasBody = method !== 'GET' && ('transfer-encoding' in headers || Number(headers['content-length']) > 0);
  const body = hasBody ? bodyStreamOf(call) : undefined;
  const answer = await callGraph(call.service, { method, url, headers, body, signal: hangUp.signal });
  call.reply.code(answer.status).headers(answer.headers);
  return answer.body;
}

/** Each takes Meta's token as well as a key, so `callGraph` does the checking. */
function graphRoute(method: HttpRoute['method'], path: string, operationId: string, summary: string): HttpRoute {
  const body = method === 'GET' ? undefined : 'stream';
  return { method, url: VERSION + path, operationId, summary, access: 'public', body, response: MetaReply, handle };
}

export const graphRoutes: HttpRoute[] = [
  graphRoute('POST', '/:phoneNumberId/messages', 'graphSend', 'Schedule Meta’s own request, and wait for its reply'),
  graphRoute('POST', '/:phoneNumberId/marketing_messages', 'graphSendMarketing', 'The same, for marketing messages'),
  graphRoute('GET', '/*', 'graphGet', 'Relay a read, made with Meta’s token'),
  graphRoute('POST', '/*', 'graphPost', 'Relay an upload or a change, made with Meta’s token'),
  graphRoute('DELETE', '/*', 'graphDelete', 'Relay a deletion, made with Meta’s token'),
];
