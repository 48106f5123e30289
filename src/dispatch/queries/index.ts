import { recheckDailyLimits } from './admission/daily-limit.js';
import { begin } from './begin.js';
import { backlog, requestHeads } from './heads.js';
import * as leases from './leases.js';
import * as node from './node.js';
import { record, withdraw } from './record.js';
import { sweep } from './sweep.js';

export const dispatchProcedures = {
  node: { ...node, recheckDailyLimits },
  leases,
  dispatch: { backlog, requestHeads, begin, withdraw, record },
  upkeep: { sweep },
};
