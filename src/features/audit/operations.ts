import { invalid } from '../../core/refusal.js';
import { checker } from '../../schema/checker.js';
import { type Page, PageOf } from '../../schema/common.js';
import { operation } from '../../service/operation.js';
import { scopeOf } from '../tenants/caller.js';
import { AuditEntry, AuditQuery } from './schemas.js';

const checkQuery = checker(AuditQuery);

export const auditOperations = {
  listAudit: operation({
    method: 'GET',
    url: '/v1/audit',
    summary: 'Who changed or stopped what, newest first',
    access: 'tenant',
    query: AuditQuery,
    response: PageOf(AuditEntry),
    async run({ store }, caller, query: AuditQuery = {}): Promise<Page<AuditEntry>> {
      const { tenant, cursor, limit = 50 } = checkQuery(query);
      if (cursor && !/^\d{1,15}$/.test(cursor))
        throw invalid([{ path: 'cursor', message: 'is not valid. Write the `next` of the page before.' }]);
      const beforeId = cursor ? Number(cursor) : Number.MAX_SAFE_INTEGER;
      return store.audit.list({ tenant: scopeOf(caller, tenant), beforeId, limit });
    },
  }),
};
