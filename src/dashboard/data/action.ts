import { useState } from 'preact/hooks';

export interface Action {
  busy: boolean;
  error?: Error;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** What a button starts: one thing at a time, with its failure kept to be shown. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false });
  return {
    ...state,
    async run(work) {
      if (state.busy) return;
      setState({ busy: true });
      try {
        await work();
        setState({ busy: false });
      } catch (error) {
        setState({ busy: false, error: error as Error });
      }
    },
  };
}
