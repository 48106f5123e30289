import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError, call } from './api.js';

const SLOWEST_RETRY_MS = 15_000;
/** After this, what is on show is marked as old. The call goes on, since the link may only be slow. */
const SLOW_MS = 4000;
const TIMEOUT_MS = 20_000;

interface Reading<Data> {
  /** The last answer, which stays while later calls go unanswered. */
  data?: Data;
  readAtMs?: number;
  /** Whether a newer answer is overdue. */
  isStale?: boolean;
  error?: ApiError;
}

export interface Resource<Data> extends Reading<Data> {
  reload(): void;
}

/** Milliseconds until the next call, or nothing to stop. */
type Pace<Data> = (data: Data) => number | undefined;

/** Reads one path: one call at a time, fewer after errors, none while the tab is hidden. */
class Reader<Data> {
  private reading: Reading<Data> = {};
  private round = new AbortController();
  private timer: number | undefined;
  private failures = 0;

  constructor(
    private readonly path: string,
    private readonly pace: Pace<Data> | undefined,
    private readonly onChange: (reading: Reading<Data>) => void,
  ) {}

  /** Gives up the call before it, whose answer could be older than an action. */
  async load(): Promise<void> {
    this.stop();
    this.round = new AbortController();
    const { signal } = this.round;
    if (this.reading.data !== undefined && !this.reading.error)
      this.timer = setTimeout(() => this.markStale(new ApiError('fairlane is slow to answer.')), SLOW_MS);
    try {
      const data = await call<Data>(this.path, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
      if (signal.aborted) return;
      this.failures = 0;
      this.show({ data, readAtMs: Date.now() });
      this.loadAfter(this.pace?.(data));
    } catch (thrown) {
      if (signal.aborted) return;
      const error = thrown as ApiError;
      if (error.isRefusal) this.show({ error });
      else this.markStale(error);
      this.loadAfter(error.isRefusal ? undefined : Math.min(SLOWEST_RETRY_MS, 1000 * 2 ** this.failures++));
    }
  }

  stop(): void {
    this.round.abort();
    clearTimeout(this.timer);
  }

  private loadAfter(delayMs: number | undefined): void {
    clearTimeout(this.timer);
    if (delayMs !== undefined) this.timer = setTimeout(() => this.loadWhenVisible(), delayMs);
  }

  private loadWhenVisible(): void {
    if (document.hidden) {
      this.markStale(this.reading.error);
      document.addEventListener('visibilitychange', () => this.loadWhenVisible(), { signal: this.round.signal });
    } else void this.load();
  }

  private markStale(error: ApiError | undefined): void {
    this.show({ ...this.reading, isStale: true, error });
  }

  private show(reading: Reading<Data>): void {
    this.reading = reading;
    this.onChange(reading);
  }
}

const readers = new Set<{ load(): Promise<void> }>();

/** Reads again all that is on show. */
export function reloadAll(): Promise<unknown> {
  return Promise.all([...readers].map((reader) => reader.load()));
}

/** Reads a path, again after each action, and with a pace all the time. */
export function useResource<Data>(path: string, pace?: Pace<Data>): Resource<Data> {
  const [state, setState] = useState<Reading<Data> & { path: string }>({ path });
  const current = useRef<Reader<Data>>(null);

  useEffect(() => {
    const reader = new Reader(path, pace, (reading) => setState({ ...reading, path }));
    current.current = reader;
    readers.add(reader);
    void reader.load();
    return () => {
      readers.delete(reader);
      reader.stop();
    };
  }, [path]);

  return { ...(state.path === path && state), reload: () => void current.current?.load() };
}
