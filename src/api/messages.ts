import { parseId } from '../core/ids.js';
import { invalid } from '../core/refusal.js';
import { type Caller, contactOf, notFound, scopeOf } from '../intake/caller.js';
import { type Draft, draftOf } from '../intake/drafts.js';
import { messageOf } from '../intake/placement.js';
import type { Context } from '../runtime/context.js';
import { checker } from '../schema/checker.js';
import { parseTimestamp } from '../schema/scalars.js';
import type { Page } from '../shapes/common.js';
import { MessageQuery, type MessageView, SendBatch, SendRequest } from '../shapes/message.js';
import type { Submission } from '../store/operations/enqueue.js';
import type { MessageRef } from '../store/operations/messages.js';
import type { Store } from '../store/store.js';
import { messageView } from '../store/views/message.js';
import type { Service } from './service.js';

const checkRequest = checker(SendRequest);
const checkBatch = checker(SendBatch);
const checkQuery = checker(MessageQuery);

export async function send(
  { settings, store, monitor }: Service,
  caller: Caller,
  request: unknown,
): Promise<MessageView> {
  const draft = draftOf(settings, caller, checkRequest(request));
  return monitor.showWaits(await enqueue(store, { drafts: [draft], inBatch: false }))[0] as MessageView;
}

export async function sendBatch(
  { settings, store, monitor }: Service,
  caller: Caller,
  batch: unknown,
): Promise<MessageView[]> {
  const { messages, tenant } = checkBatch(batch);
  const drafts = messages.map((request, index) => draftOf(settings, caller, request, `messages[${index}].`, tenant));
  return monitor.showWaits(await enqueue(store, { drafts, inBatch: true }));
}

/** The views are made on this side, which costs less than copying them from the store's thread. */
export async function enqueue(store: Store, submission: Submission): Promise<MessageView[]> {
  return (await store.messages.enqueue(submission)).map((queued, index) => {
    if (!Array.isArray(queued)) return queued;
    const draft = submission.drafts[index] as Draft;
    const stream = { id: 0, tenant: draft.tenant, number: draft.number, lane: queued[1], campaign: 0, timeZone: '' };
    const message = messageOf(draft, queued, stream.id);
    return messageView(message, stream, message.createdAtMs);
  });
}

export interface Arrival {
  request: unknown;
  /** See `Draft`. */
  isNew?: boolean;
}

/** For a broker's deliveries: all or none, like a batch, but each is classified as the single message that it is. */
export async function sendInOrder({ settings, store }: Context, caller: Caller, arrivals: Arrival[]): Promise<void> {
  const drafts = arrivals.map(({ request, isNew }) => {
    const draft = draftOf(settings, caller, checkRequest(request));
    return isNew ? { ...draft, options: { ...draft.options, isNew } } : draft;
  });
  await store.messages.enqueue({ drafts, inBatch: false });
}

export function messageRef({ tenant }: Caller, text: string): MessageRef {
  const id = parseId('msg', String(text));
  if (id === undefined) throw notFound('message');
  return { id, tenant };
}

export async function getMessage({ store, monitor }: Service, caller: Caller, id: string): Promise<MessageView> {
  return monitor.showWait(await store.messages.get(messageRef(caller, id)));
}

export async function cancelMessage({ store }: Service, caller: Caller, id: string): Promise<MessageView> {
  return store.messages.cancel(messageRef(caller, id));
}

export async function retryMessage({ store, monitor }: Service, caller: Caller, id: string): Promise<MessageView> {
  return monitor.showWait(await store.messages.retry(messageRef(caller, id)));
}

export async function listMessages(
  { store, monitor }: Service,
  caller: Caller,
  input: unknown,
): Promise<Page<MessageView>> {
  const { tenant, from, to, campaign, since, cursor, limit = 50, ...same } = checkQuery(input);
  const page = await store.messages.list({
    ...same,
    tenant: scopeOf(caller, tenant),
    number: from,
    contact: to === undefined ? undefined : contactOf(to, 'to'),
    campaign: idIn('campaign', 'cmp', campaign),
    sinceMs: since === undefined ? undefined : parseTimestamp(since, 'since'),
    beforeId: idIn('cursor', 'msg', cursor),
    limit,
  });
  monitor.showWaits(page.data);
  return page;
}

export function idIn(path: string, prefix: 'msg' | 'cmp', text: string | undefined): number | undefined {
  const id = text === undefined ? undefined : parseId(prefix, text);
  if (text === undefined || id !== undefined) return id;
  throw invalid([{ path, message: `is not one that fairlane gave out. Those start with ${prefix}_.` }]);
}
