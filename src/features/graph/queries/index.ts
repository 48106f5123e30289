import * as graph from './callers.js';

export const graphProcedures = { graph };
