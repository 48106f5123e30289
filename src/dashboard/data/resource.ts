import { useEffect, useState } from 'preact/hooks';
import { type ApiError, call } from './api.js';

const SLOWEST_RETRY_MS = 15_000;
const TIMEOUT_MS = 20_000;

export interface Resource<Data> {
  /** The last answer, which stays while later calls fail. */
  data?: Data;
  error?: ApiError;
  reload(): void;
}

/** Milliseconds until the next call, or nothing to stop. */
type Pace<Data> = (data: Data) => number | undefined;

/** Reads a path, and with a pace keeps it fresh: one call at a time, fewer after errors, none while the tab is hidden. */
export function useResource<Data>(path: string, pace?: Pace<Data>): Resource<Data> {
  const [state, setState] = useState<{ path: string; data?: Data; error?: ApiError }>({ path });
  const [round, setRound] = useState(0);

  useEffect(() => {
    const unmounted = new AbortController();
    const { signal } = unmounted;
    let timer: number | undefined;
    let failures = 0;

    function loadAfter(delayMs: number | undefined): void {
      if (delayMs !== undefined) timer = setTimeout(whenVisible, delayMs);
    }

    function whenVisible(): void {
      if (document.hidden) document.addEventListener('visibilitychange', whenVisible, { once: true, signal });
      else void load();
    }

    async function load(): Promise<void> {
      try {
        const data = await call<Data>(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
        if (signal.aborted) return;
        failures = 0;
        setState({ path, data });
        loadAfter(pace?.(data));
      } catch (thrown) {
        if (signal.aborted) return;
        const error = thrown as ApiError;
        setState((last) => ({ path, data: last.path === path ? last.data : undefined, error }));
        if (pace && !error.isRefusal) loadAfter(Math.min(SLOWEST_RETRY_MS, 1000 * 2 ** failures++));
      }
    }

    void load();
    return () => {
      unmounted.abort();
      clearTimeout(timer);
    };
  }, [path, round]);

  return { ...(state.path === path && state), reload: () => setRound((last) => last + 1) };
}
