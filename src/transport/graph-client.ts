import type { Readable } from 'node:stream';
import { Agent, type Dispatcher } from 'undici';
import { type Endpoint, graphPath } from '../whatsapp/request.js';

export interface GraphCall {
  /** Such as `200000000000001/media`. */
  relative: string;
  query?: Record<string, string>;
  /** Makes it a POST. */
  body?: { stream: Readable; headers: Record<string, string> };
}

export interface GraphReply {
  status: number;
  body: string;
  header(name: string): string | undefined;
}

/** For the provider's calls other than sends: uploads and look-ups. They are few, so they stay on this thread. */
export class GraphClient {
  private readonly agent = new Agent({ headersTimeout: 60_000, bodyTimeout: 30_000, maxResponseSize: 8 * 1024 * 1024 });

  /** Rejects only when no answer came. */
  async call(endpoint: Endpoint, { relative, query, body }: GraphCall, timeoutMs?: number): Promise<GraphReply> {
    const reply = await this.agent.request({
      origin: endpoint.origin,
      path: graphPath(endpoint, relative, query),
      method: body ? 'POST' : 'GET',
      headers: { ...body?.headers, authorization: `Bearer ${endpoint.token}` },
      body: body?.stream,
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

  close(): Promise<void> {
    return this.agent.destroy();
  }
}
