import { addressOf } from '../../core/message.js';
import { storedContactOf } from '../../recipients/phones/contact.js';
import { checker } from '../../schema/checker.js';
import { type Page, PageOf } from '../../schema/common.js';
import { type Method, operation } from '../../service/operation.js';
import { numberFor } from '../tenants/caller.js';
import { OptOut, OptOutQuery, OptOutRequest, OptOutsChanged } from './schemas.js';

const CHUNK = 200;
const checkRequest = checker(OptOutRequest);
const checkQuery = checker(OptOutQuery);

/** Every contact is checked before any is written. Repeating a call is harmless. */
const changeOptOuts = (method: Method, change: 'add' | 'remove', summary: string) =>
  operation({
    method,
    url: '/v1/opt-outs',
    summary,
    access: 'tenant',
    body: OptOutRequest,
    response: OptOutsChanged,
    async run({ settings, store }, caller, request: OptOutRequest): Promise<OptOutsChanged> {
      const { from, contacts: texts } = checkRequest(request);
      const number = numberFor(settings, caller.tenant, from).name;
      const contacts = [...new Set(texts.map((text, index) => storedContactOf(text, `contacts[${index}]`)))];
      const stillOptedOut: string[] = [];
      for (let start = 0; start < contacts.length; start += CHUNK) {
        const chunk = { number, tenant: caller.tenant, contacts: contacts.slice(start, start + CHUNK) };
        if (change === 'add') await store.optOuts.add(chunk);
        else stillOptedOut.push(...(await store.optOuts.remove(chunk)).map(addressOf));
      }
      return { contacts: contacts.length - stillOptedOut.length, ...(stillOptedOut.length > 0 && { stillOptedOut }) };
    },
  });

export const consentOperations = {
  listOptOuts: operation({
    method: 'GET',
    url: '/v1/opt-outs',
    summary: 'List who has opted out of a number',
    access: 'tenant',
    query: OptOutQuery,
    response: PageOf(OptOut),
    async run({ settings, store }, caller, query: OptOutQuery): Promise<Page<OptOut>> {
      const { from, cursor = '', limit = 50 } = checkQuery(query);
      const { tenant } = caller;
      return store.optOuts.list({ number: numberFor(settings, tenant, from).name, tenant, cursor, limit });
    },
  }),
  addOptOuts: changeOptOuts('POST', 'add', 'Stop marketing and campaigns to these contacts'),
  removeOptOuts: changeOptOuts('DELETE', 'remove', 'Allow marketing and campaigns to these contacts again'),
};
