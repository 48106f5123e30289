import type { ErrorCode, Issue, RefusalData } from '../../core/refusal.js';
import { session, signOut } from './session.js';

export class ApiError extends Error {
  constructor(
    message: string,
    /** Zero when no answer came from fairlane itself. A change may then have been made, or not. */
    readonly status = 0,
    readonly issues: Issue[] = [],
    readonly code?: ErrorCode,
  ) {
    super(message);
  }

  /** Asking again would get the same answer. */
  get isRefusal(): boolean {
    return this.status >= 400 && this.status < 500 && this.status !== 429;
  }
}

interface Options {
  method?: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** A file goes as it is, and anything else as JSON. */
  body?: unknown;
  idempotencyKey?: string;
  key?: string;
  signal?: AbortSignal;
}

const NOT_ANSWERING = 'fairlane is not answering. Check that it is running, and that you are online.';
const ANSWER_LOST = 'No answer came from fairlane, so this may or may not have been done. Look before you repeat it.';

/** Paths are relative, so the dashboard also works under a proxy's prefix. */
async function request<Reply>(
  path: string,
  options: Options,
  read: (body: Response) => Promise<Reply>,
): Promise<Reply> {
  const { method, body, idempotencyKey, key, signal } = options;
  const { key: signedInWith, end } = session.value;
  try {
    const response = await fetch(path, {
      method,
      signal: AbortSignal.any(signal ? [signal, end.signal] : [end.signal]),
      cache: 'no-store',
      headers: {
        authorization: `Bearer ${key ?? signedInWith}`,
        ...(idempotencyKey && { 'idempotency-key': idempotencyKey }),
      },
      body: body instanceof Blob ? body : JSON.stringify(body),
    });
    if (response.ok) return await read(response);
    const { error }: { error?: RefusalData } = await response.json();
    if (error?.code && response.status === 401 && key === undefined) signOut(true);
    if (error?.code) throw new ApiError(error.message, response.status, error.issues, error.code);
  } catch (thrown) {
    if (thrown instanceof ApiError) throw thrown;
  }
  // A proxy's error page says no more about fairlane than a broken connection does.
  throw new ApiError(method ? ANSWER_LOST : NOT_ANSWERING);
}

export function call<Reply>(path: string, options: Options = {}): Promise<Reply> {
  return request(path, options, (response) => response.json());
}

export function post<Reply>(path: string, body?: unknown): Promise<Reply> {
  return call(path, { method: 'POST', body });
}

/** What is gone already counts as removed, so this can be repeated after a lost answer. */
export async function remove(path: string): Promise<void> {
  await call(path, { method: 'DELETE' }).catch((error: ApiError) => {
    if (error.status !== 404) throw error;
  });
}

/** A plain link could not carry the key. */
export async function download(path: string, fileName: string): Promise<void> {
  const href = URL.createObjectURL(await request(path, {}, (response) => response.blob()));
  Object.assign(document.createElement('a'), { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Leaves out the fields that are empty. */
export function withQuery(path: string, fields: Record<string, string | null | undefined>): string {
  const given = Object.entries(fields).filter((field): field is [string, string] => Boolean(field[1]));
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given)}`;
}
