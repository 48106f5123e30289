import * as optOuts from './list.js';

export const consentProcedures = { optOuts };
export const consentObservers = [];
