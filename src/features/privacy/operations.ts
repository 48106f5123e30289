import { storedContactOf } from '../../recipients/phones/contact.js';
import { checker } from '../../schema/checker.js';
import { operation } from '../../service/operation.js';
import type { Service } from '../../service/service.js';
import { actingTenant, type Caller } from '../tenants/caller.js';
import { Erased, EraseRequest } from './schemas.js';

const checkRequest = checker(EraseRequest);

/** The aliases go last, so a call that breaks off can be repeated. */
async function eraseContact(
  { settings, store, webhookIntake }: Service,
  caller: Caller,
  request: EraseRequest,
): Promise<Erased> {
  const { contact, tenant: named } = checkRequest(request);
  const tenant = (caller.tenant ?? named) === undefined ? undefined : actingTenant(settings, caller, named);
  const first = storedContactOf(contact, 'contact');
  const person = { tenant, aliases: await store.erase.aliases({ tenant, contact: first }) };

  let messages = 0;
  for (let beforeId: number | undefined = Number.MAX_SAFE_INTEGER; beforeId !== undefined; ) {
    const step: { scrubbed: number; beforeId?: number } = await store.erase.messages({ ...person, beforeId });
    messages += step.scrubbed;
    beforeId = step.beforeId;
  }
  while (await store.erase.rows(person));
  for (let afterId: number | undefined = 0; afterId !== undefined; )
    afterId = await store.erase.events({ ...person, afterId });
  await webhookIntake.inbox?.rewriteKept((entries) => store.erase.keptWebhooks({ ...person, entries }));
  await store.erase.traces(person);
  return { messages };
}

export const privacyOperations = {
  /** Removes a person's data, under every alias. Their opt-outs stay, as hashes. */
  eraseContact: operation({
    method: 'POST',
    url: '/v1/contacts/erase',
    summary: 'Remove a person’s data, under every alias',
    access: 'tenant',
    body: EraseRequest,
    response: Erased,
    run: eraseContact,
  }),
};
