import { type Caller, contactOf, numberFor } from '../intake/caller.js';
import type { Context } from '../runtime/context.js';
import { checker } from '../schema/checker.js';
import type { Page } from '../shapes/common.js';
import { type OptOut, OptOutQuery, OptOutRequest } from '../shapes/conversation.js';

const CHUNK = 500;
const checkRequest = checker(OptOutRequest);
const checkQuery = checker(OptOutQuery);

/** Every contact is checked before any is written. Repeating a call is harmless. */
export async function changeOptOuts(context: Context, caller: Caller, change: 'add' | 'remove', request: unknown) {
  const { from, contacts: texts } = checkRequest(request);
  const number = numberFor(context.settings, caller.tenant, from).name;
  const contacts = [...new Set(texts.map((text, index) => contactOf(text, `contacts[${index}]`)))];
  for (let start = 0; start < contacts.length; start += CHUNK) {
    await context.store.optOuts[change]({ number, contacts: contacts.slice(start, start + CHUNK) });
  }
  return { contacts: contacts.length };
}

export async function listOptOuts({ settings, store }: Context, caller: Caller, query: unknown): Promise<Page<OptOut>> {
  const { from, cursor = '', limit = 50 } = checkQuery(query);
  return store.optOuts.list({ number: numberFor(settings, caller.tenant, from).name, cursor, limit });
}
