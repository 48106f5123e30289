import type { Readable } from 'node:stream';
import { type Dispatcher, request } from 'undici';
import { FairlaneError, invalid, type RefusalData } from '../../core/refusal.js';
import type { MediaView } from '../../features/media/schemas.js';
import type { Page } from '../../schema/common.js';
import { mediaTypeOfFile, streamFile } from './files.js';
import type { DaemonOptions } from './options.js';

type Query = Record<string, string | number | boolean | undefined>;
type Reply = Dispatcher.ResponseData;

const LARGEST_PAGE = 500;
const ANSWER_TIMEOUT_MS = 60_000;
/** The answer to a list of recipients, or to a change by filter, comes only when every row is stored. */
const LONG_TIMEOUT_MS = 30 * 60_000;

/** Fills in a path, as in path`/v1/messages/${id}`, so that an id stays one segment whatever it holds. */
export function path(fixed: TemplateStringsArray, ...segments: string[]): string {
  return String.raw(fixed, ...segments.map(encodeURIComponent));
}

/** Calls a running daemon. Its refusals are thrown as the `FairlaneError`s that they were. */
export class Client {
  readonly #url: URL;
  readonly #key: string;
  readonly #timeoutMs: number;

  constructor({ url, key }: DaemonOptions, { isPatient = false } = {}) {
    if (!/^https?:\/\//.test(url) || !URL.canParse(url))
      throw invalid([
        { path: '--url', message: '(or FAIRLANE_URL) is no address. Write one such as http://127.0.0.1:8080.' },
      ]);
    if (!key || !/^[ -~]+$/.test(key))
      throw new FairlaneError(
        'unauthorized',
        'There is no usable key. Set FAIRLANE_KEY to a tenant’s key or the adminKey.',
      );
    this.#url = new URL(url);
    this.#key = key;
    this.#timeoutMs = isPatient ? LONG_TIMEOUT_MS : ANSWER_TIMEOUT_MS;
  }

  async get<T>(route: string, query?: Query): Promise<T> {
    return this.#json(await this.#call('GET', route, query));
  }

  /** Up to `limit` items, over as many pages as that takes. */
  async list<T>(route: string, query: Query, limit: number): Promise<Page<T>> {
    const data: T[] = [];
    let next: string | null = null;
    do {
      const page: Page<T> = await this.get(route, {
        ...query,
        cursor: next ?? undefined,
        limit: Math.min(LARGEST_PAGE, limit - data.length),
      });
      data.push(...page.data);
      ({ next } = page);
    } while (next !== null && data.length < limit);
    return { data, next };
  }

  async post<T>(route: string, body: unknown = {}, query?: Query): Promise<T> {
    return this.#json(await this.#call('POST', route, query, JSON.stringify(body)));
  }

  async delete<T>(route: string): Promise<T> {
    return this.#json(await this.#call('DELETE', route));
  }

  /** Posts a file as it is read. */
  async upload<T>(route: string, file: string, query?: Query, type = 'application/octet-stream'): Promise<T> {
    return this.#json(await this.#call('POST', route, query, await streamFile(file), type));
  }

  uploadMedia(file: string, tenant?: string): Promise<MediaView> {
    return this.upload('/v1/media', file, { tenant }, mediaTypeOfFile(file).contentType);
  }

  async download(route: string, query?: Query): Promise<Readable> {
    return (await this.#call('GET', route, query)).body;
  }

  async #call(
    method: string,
    route: string,
    query: Query = {},
    body?: string | Readable,
    type = 'application/json',
  ): Promise<Reply> {
    const url = new URL(this.#url);
    url.pathname = url.pathname.replace(/\/$/, '') + route;
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    const reply = await request(url, {
      method,
      body,
      headers: { authorization: `Bearer ${this.#key}`, ...(body && { 'content-type': type }) },
      headersTimeout: typeof body === 'object' ? LONG_TIMEOUT_MS : this.#timeoutMs,
    }).catch(({ code, message }: NodeJS.ErrnoException) => {
      const fix = 'Check that `fairlane serve` is running, and FAIRLANE_URL.';
      throw new FairlaneError('unavailable', `No answer from ${url.origin} (${code ?? message}). ${fix}`);
    });
    if (reply.statusCode < 300) return reply;
    const { error } = await this.#json<{ error?: RefusalData }>(reply);
    throw Array.isArray(error?.issues) ? FairlaneError.from(error) : this.#stranger(reply);
  }

  async #json<T>(reply: Reply): Promise<T> {
    const value = await reply.body.json().catch(() => undefined);
    if (value && typeof value === 'object') return value as T;
    throw this.#stranger(reply);
  }

  #stranger({ statusCode }: Reply): FairlaneError {
    const problem = `The answer from ${this.#url.origin} (HTTP ${statusCode}) is not fairlane’s. Check FAIRLANE_URL.`;
    return new FairlaneError(statusCode >= 500 ? 'unavailable' : 'invalid_request', problem);
  }
}
