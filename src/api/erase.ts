import { actingTenant, type Caller, contactOf } from '../intake/caller.js';
import type { Context } from '../runtime/context.js';
import { checker } from '../schema/checker.js';
import { type Erased, EraseRequest } from '../shapes/directory.js';

const checkRequest = checker(EraseRequest);

/** The aliases go last, so a call that breaks off can be repeated. */
export async function eraseContact({ settings, store }: Context, caller: Caller, request: unknown): Promise<Erased> {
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
