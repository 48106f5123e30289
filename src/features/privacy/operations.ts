import type { Context } from '../../runtime/context.js';
import { checker } from '../../schema/checker.js';
import { operation } from '../../service/operation.js';
import { actingTenant, type Caller, contactOf } from '../tenants/caller.js';
import { Erased, EraseRequest } from './schemas.js';

const checkRequest = checker(EraseRequest);

/** The aliases go last, so a call that breaks off can be repeated. */
async function eraseContact({ settings, store }: Context, caller: Caller, request: EraseRequest): Promise<Erased> {
  const { contact, tenant: named } = checkRequest(request);
  const tenant = (caller.tenant ?? named) === undefined ? undefined : actingTenant(settings, caller, named);
  const person = { tenant, aliases: await store.erase.aliases({ tenant, contact: contactOf(contact, 'contact') }) };

  let messages = 0;
  for (let upToId: number | undefined = Infinity; upToId !== undefined; ) {
    const step: { scrubbed: number; upToId?: number } = await store.erase.messages({ ...person, upToId });
    messages += step.scrubbed;
    upToId = step.upToId;
  }
  for (let afterId: number | undefined = 0; afterId !== undefined; )
    afterId = await store.erase.posts({ ...person, afterId });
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
