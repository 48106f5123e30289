import { useEffect, useRef, useState } from 'preact/hooks';
import { sentencesOf } from '../words/plain.js';
import { announce } from './announcements.js';
import { reloadAll } from './resource.js';
import { session } from './session.js';

export interface Action {
  busy: boolean;
  error?: Error;
  /** `name` tells a reader who has moved on which action failed. */
  run(work: () => Promise<unknown>, name?: string): Promise<void>;
}

/**
 * What one button or form starts. It ignores a repeat, so two different actions must not share one. It stays busy
 * until the page shows its effect. Its failure is announced unless the owner is still there to show `error`.
 */
export function useAction({ showsError = true } = {}): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false });
  // State changes only at the next render, which a second click can beat.
  const now = useRef({ busy: false, showsError }).current;
  useEffect(
    () => () => {
      now.showsError = false;
    },
    [],
  );

  async function run(work: () => Promise<unknown>, name?: string): Promise<void> {
    if (now.busy) return;
    const { signal } = session.value.end;
    now.busy = true;
    setState({ busy: true });
    let error: Error | undefined;
    try {
      await work();
      await reloadAll();
    } catch (thrown) {
      error = thrown as Error;
      if (!now.showsError && !signal.aborted)
        announce(name ? new Error(`${name}: ${sentencesOf(error).join(' ')}`) : error);
      // It may have been done even so.
      void reloadAll();
    }
    now.busy = false;
    setState({ busy: false, error });
  }

  return { ...state, run };
}
