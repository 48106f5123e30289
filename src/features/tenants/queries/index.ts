import { auditProcedures } from '../../audit/queries/log.js';
import { get, keysUsed, lastUses, list, since, write } from './directory.js';

export const tenantProcedures = { directory: { since, get, list, write, keysUsed, lastUses }, audit: auditProcedures };
