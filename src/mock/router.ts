import type { IncomingMessage, ServerResponse } from 'node:http';
import { answer, type Call, checkCredentials, readJson, refuse, tokenOf } from './call.js';
import { handleControl } from './control.js';
import { unknownObject } from './errors.js';
import type { Provider } from './provider.js';
import { ATTACHMENTS, RESOURCES, type Resource } from './resources.js';
import { handleSend } from './send.js';
import { nowMs } from './time.js';

const GRAPH_PATH = /^\/v\d+\.\d+\/([^/]+)(?:\/(\w*))?$/;

export function route(provider: Provider, origin: string, request: IncomingMessage, response: ServerResponse): void {
  const { method, url = '' } = request;
  const queryAt = url.indexOf('?');
  const path = queryAt < 0 ? url : url.slice(0, queryAt);
  const [, id = '', edge = ''] = GRAPH_PATH.exec(path) ?? [];
  const call = { request, response, id, query: queryAt < 0 ? undefined : new URLSearchParams(url.slice(queryAt)) };

  if (method === 'POST' && (edge === 'messages' || edge === 'marketing_messages')) {
    readJson(request, (body) => {
      try {
        handleSend(provider, call, edge, body);
      } catch (error) {
        reportCrash(provider, call, error);
      }
    });
    return;
  }
  const resource = id && RESOURCES.get(`${method} ${edge}`);
  if (resource) serve(provider, call, resource, origin + url).catch((error) => reportCrash(provider, call, error));
  else if (method === 'GET' && path.startsWith(ATTACHMENTS))
    download(provider, { ...call, id: path.slice(ATTACHMENTS.length) });
  else if (path.startsWith('/_mock/')) handleControl(provider, path, request, response);
  else refuse(provider.options, call, { code: 100, details: `The mock does not serve ${method} ${path}.` });
}

async function serve(provider: Provider, call: Call, resource: Resource, url: string): Promise<void> {
  const { options } = provider;
  const { method = '', url: path = '' } = call.request;
  provider.ledger.noteCall({ atMs: nowMs(), method, path, token: tokenOf(call) });
  const fault = method === 'GET' && !provider.media.issued(call.id) ? options.lookUpFault : undefined;
  if (fault === 'hang') return;
  const refusal = fault === undefined ? checkCredentials(options, call) : { code: fault };
  const result = refusal ?? (await resource(provider, call, new URL(url)));
  provider.afterLatency(() => ('code' in result ? refuse(options, call, result) : answer(options, call, result.body)));
}

/** As at Meta, the link takes the token, and no `appsecret_proof`. */
function download(provider: Provider, call: Call): void {
  const { options, media } = provider;
  const refusal = checkCredentials({ ...options, requireAppSecretProof: false }, call);
  const file = media.download(options, call.id);
  provider.afterLatency(() => {
    if (refusal || !file) return refuse(options, call, refusal ?? { ...unknownObject(call.id), status: 404 });
    call.response
      .writeHead(200, { 'content-type': file.mimeType, 'content-length': file.bytes.length })
      .end(file.bytes);
  });
}

/** Most often a test's own interceptor or listener threw. The client is told why, and the server lives on. */
function reportCrash({ options }: Provider, call: Call, error: unknown): void {
  refuse(options, call, { code: 131000, details: `The mock failed: ${String(error)}` });
}
