import type { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { type Endpoint, graphPath } from '../whatsapp/request.js';
import { proxyAgent } from './proxy.js';

const TIMEOUTS = { headersTimeout: 60_000, bodyTimeout: 30_000 };
/** `bodyTimeout` does not run while the reader has stalled. */
const DOWNLOAD_MS = 30 * 60_000;

export interface GraphCall {
  /** Such as `200000000000001/media`. */
  relative: string;
  query?: Record<string, string>;
  method?: 'DELETE';
  /** Either of these makes it a POST. */
  json?: object;
  body?: { stream: Readable; headers: Record<string, string> };
}

export interface GraphReply {
  status: number;
  body: string;
  header(name: string): string | undefined;
}

/** For the provider's calls other than sends: uploads and look-ups. They are few, so they stay on this thread. */
export class GraphClient {
  private readonly agent = proxyAgent({ ...TIMEOUTS, maxResponseSize: 8 * 1024 * 1024 });
  private readonly downloads = proxyAgent(TIMEOUTS);

  /** Rejects only when no answer came. */
  async call(endpoint: Endpoint, call: GraphCall, timeoutMs?: number): Promise<GraphReply> {
    const { relative, query, method, json, body } = call;
    const reply = await this.agent.request({
      origin: endpoint.origin,
      path: graphPath(endpoint, relative, query),
      method: method ?? (body || json ? 'POST' : 'GET'),
      headers: {
        ...(json ? { 'content-type': 'application/json' } : body?.headers),
        authorization: `Bearer ${endpoint.token}`,
      },
      body: json ? JSON.stringify(json) : body?.stream,
      signal: timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs),
    });
    return {
      status: reply.statusCode,
      body: await reply.body.text(),
      header: (name) => reply.headers[name]?.toString(),
    };
  }

  /** Someone else's call, under their own credential. A redirect is not followed. */
  async relay(
    baseUrl: string,
    relative: string,
    call: Pick<Dispatcher.RequestOptions, 'method' | 'headers' | 'body' | 'signal'>,
  ): Promise<{ status: number; headers: Dispatcher.ResponseData['headers']; body: Buffer }> {
    const { origin, pathname } = new URL(baseUrl);
    const reply = await this.agent.request({ ...call, origin, path: pathname.replace(/\/$/, '') + relative });
    return { status: reply.statusCode, headers: reply.headers, body: Buffer.from(await reply.body.arrayBuffer()) };
  }

  /** The caller has checked that the token may go to `url`, and must read or destroy the body. */
  download({ origin, pathname, search }: URL, token: string): Promise<Dispatcher.ResponseData> {
    const headers = { authorization: `Bearer ${token}`, 'user-agent': 'fairlane' };
    const signal = AbortSignal.timeout(DOWNLOAD_MS);
    return this.downloads.request({ origin, path: pathname + search, method: 'GET', headers, signal });
  }

  async close(): Promise<void> {
    await Promise.all([this.agent.destroy(), this.downloads.destroy()]);
  }
}
