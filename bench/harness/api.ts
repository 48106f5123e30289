import { Readable } from 'node:stream';
import type { Sender } from 'fairlane';
import { type Dispatcher, Pool } from 'undici';
import { BareClient } from './bare-http.js';
import { ADMIN_KEY } from './config.js';
import { dispatch } from './dispatch.js';
import type { Scope } from './scope.js';

/** What the workloads call: the object that `start()` returns, or the same over HTTP. */
export type Api = Pick<
  Sender,
  | `send${'' | 'Batch'}`
  | `${'create' | 'get' | 'start' | 'pause' | 'resume' | 'cancel'}Campaign`
  | 'addRecipients'
  | 'listCampaigns'
  | 'listMessages'
  | 'getMessage'
  | 'recordInbound'
  | 'receiveWebhook'
  | 'uploadMedia'
  | 'status'
  | `${'cancel' | 'retry'}Messages`
  | 'pause'
  | 'resume'
  | 'takeover'
  | 'getConversation'
  | 'listEvents'
  | 'usage'
>;

export interface HttpApi extends Api {
  metrics(): Promise<string>;
  /** Any route, with JSON that is already written. */
  post(path: string, json: string | Buffer): Promise<Record<string, unknown>>;
}

export function httpApi(scope: Scope, url: string, key = ADMIN_KEY): HttpApi {
  const pool = new Pool(url);
  scope.defer(() => pool.destroy());
  const authorization = `Bearer ${key}`;
  const call = async (request: Dispatcher.DispatchOptions, type = 'application/json'): Promise<never> =>
    JSON.parse(await dispatch(pool, { ...request, headers: { authorization, 'content-type': type } })) as never;
  const get = (path: string, query = {}): Promise<never> => call({ method: 'GET', path, query });
  const post = (path: string, body: object): Promise<never> =>
    call({ method: 'POST', path, body: JSON.stringify(body) });
  // For the two calls that come by the thousand each second.
  const bare = new BareClient(url);

  return {
    send: (message) =>
      bare.post('/v1/messages', `authorization: ${authorization}`, JSON.stringify(message)).then(JSON.parse),
    sendBatch: (messages) => post('/v1/messages/batch', { messages }).then(({ data }) => data),
    listMessages: (query) => get('/v1/messages', query),
    getMessage: (id) => get(`/v1/messages/${id}`),
    status: (query) => get('/v1/status', query),
    metrics: () => dispatch(pool, { method: 'GET', path: '/metrics', headers: { authorization } }),
    post: (path, body) => call({ method: 'POST', path, body }),
    cancelMessages: (filter) => post('/v1/messages/cancel', filter),
    retryMessages: (filter) => post('/v1/messages/retry', filter),
    pause: (pause = {}) => post('/v1/pauses', pause),
    resume: (id) => call({ method: 'DELETE', path: `/v1/pauses/${id}` }),
    takeover: (conversation) => post('/v1/conversations/takeover', conversation),
    getConversation: (query) => get('/v1/conversations', query),
    listEvents: (query) => get('/v1/events', query),
    usage: (query) => get('/v1/usage', query),
    createCampaign: (campaign) => post('/v1/campaigns', campaign),
    listCampaigns: (query) => get('/v1/campaigns', query),
    getCampaign: (id) => get(`/v1/campaigns/${id}`),
    addRecipients: (id, file) =>
      call(
        { method: 'POST', path: `/v1/campaigns/${id}/recipients`, body: Readable.from(file ?? []) },
        'application/octet-stream',
      ),
    startCampaign: (id, options = {}) => post(`/v1/campaigns/${id}/start`, options),
    pauseCampaign: (id) => post(`/v1/campaigns/${id}/pause`, {}),
    resumeCampaign: (id) => post(`/v1/campaigns/${id}/resume`, {}),
    cancelCampaign: (id) => post(`/v1/campaigns/${id}/cancel`, {}),
    recordInbound: (inbound) => post('/v1/inbound', inbound),
    uploadMedia: ({ tenant, contentType, body }) =>
      call({ method: 'POST', path: '/v1/media', query: { tenant }, body: Readable.from(body) }, contentType),
    async receiveWebhook({ app, body, signature }) {
      await bare.post(`/webhooks/${app}`, `x-hub-signature-256: ${signature}`, String(body));
    },
  };
}
