import type { Procedure } from '../../store/procedure.js';
import type { procedures } from './index.js';

type Procedures = typeof procedures;

/** The store as the rest of fairlane sees it: `store.messages.cancel(ref)` resolves after the commit. */
export type Store = {
  readonly [Group in keyof Procedures]: {
    readonly [Name in keyof Procedures[Group]]: Procedures[Group][Name] extends Procedure<infer Input, infer Output>
      ? (...input: unknown extends Input ? [] : [Input]) => Promise<Output>
      : never;
  };
};
