import { auditProcedures } from '../../audit/queries/log.js';
import { assignLists, get, hasRecords, keysUsed, lastUses, list, since, write } from './directory.js';

export const tenantProcedures = {
  directory: { since, get, list, write, assignLists, hasRecords, keysUsed, lastUses },
  audit: auditProcedures,
};
