import { get, list, since, write } from './directory.js';

export const tenantProcedures = { directory: { since, get, list, write } };
