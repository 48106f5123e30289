import { auditProcedures } from '../../audit/queries/log.js';
import { assignLists, get, hasStreams, keysUsed, lastUses, list, since, write } from './directory.js';

export const tenantProcedures = {
  directory: { since, get, list, write, assignLists, hasStreams, keysUsed, lastUses },
  audit: auditProcedures,
};
