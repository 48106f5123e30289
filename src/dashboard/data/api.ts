import { currentKey, signOut } from './key.js';

export interface Issue {
  path: string;
  message: string;
}

export class ApiError extends Error {
  constructor(
    message: string,
    /** Zero when no answer came. */
    readonly status = 0,
    readonly issues: Issue[] = [],
  ) {
    super(message);
  }

  /** Asking again would get the same answer. */
  get isRefusal(): boolean {
    return this.status >= 400 && this.status < 500;
  }
}

interface Options {
  method?: 'POST' | 'DELETE';
  /** A file goes as it is, and anything else as JSON. */
  body?: unknown;
  key?: string;
  signal?: AbortSignal;
}

/** Paths are relative, so the dashboard also works under a proxy's prefix. */
async function request(path: string, { method, body, key, signal }: Options): Promise<Response> {
  const bearer = key ?? currentKey();
  const response = await fetch(path, {
    method,
    signal,
    cache: 'no-store',
    headers: { authorization: `Bearer ${bearer}` },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new ApiError('fairlane is not answering. Check that it is running, and that you are online.');
  });
  if (response.ok) return response;
  if (response.status === 401 && bearer === currentKey()) signOut(true);
  // A proxy's error page is not JSON.
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(error?.message ?? `The server answered ${response.status}.`, response.status, error?.issues);
}

export async function call<Reply>(path: string, options: Options): Promise<Reply> {
  return (await request(path, options)).json();
}

export function post<Reply>(path: string, body?: unknown): Promise<Reply> {
  return call(path, { method: 'POST', body });
}

export function remove(path: string): Promise<unknown> {
  return call(path, { method: 'DELETE' });
}

/** A plain link could not carry the key. */
export async function download(path: string, fileName: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(path, {})).blob());
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Leaves out the fields that are empty. */
export function withQuery(path: string, fields: Record<string, string | null | undefined>): string {
  const given = Object.entries(fields).filter((field): field is [string, string] => Boolean(field[1]));
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given)}`;
}
