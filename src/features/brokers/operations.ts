import { checker } from '../../schema/checker.js';
import { type Page, PageOf } from '../../schema/common.js';
import { operation } from '../../service/operation.js';
import { RejectedDelivery, RejectedQuery } from './schemas.js';

const checkQuery = checker(RejectedQuery);

export const brokerOperations = {
  listRejected: operation({
    method: 'GET',
    url: '/v1/rejected',
    summary: 'List the brokers’ messages that were set aside, newest first',
    access: 'admin',
    query: RejectedQuery,
    response: PageOf(RejectedDelivery),
    async run({ store }, _caller, query: RejectedQuery = {}): Promise<Page<RejectedDelivery>> {
      const { cursor = Number.MAX_SAFE_INTEGER, limit = 50 } = checkQuery(query);
      return store.brokers.listRejected({ beforeId: Number(cursor), limit });
    },
  }),
};
