import type { Operation } from './operation.js';
import type { operations } from './operations/index.js';

type Operations = typeof operations;

/** The store as the rest of fairlane sees it: `store.messages.cancel(ref)` resolves after the commit. */
export type Store = {
  readonly [Group in keyof Operations]: {
    readonly [Name in keyof Operations[Group]]: Operations[Group][Name] extends Operation<infer Input, infer Output>
      ? (...input: unknown extends Input ? [] : [Input]) => Promise<Output>
      : never;
  };
};
