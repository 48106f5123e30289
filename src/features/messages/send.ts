import { sum } from '../../core/collections.js';
import { charsOf, type Draft, messageOf } from '../../core/draft.js';
import type { Details } from '../../core/message.js';
import { invalid } from '../../core/refusal.js';
import type { Context } from '../../runtime/context.js';
import { nextTurn } from '../../runtime/turns.js';
import { checker } from '../../schema/checker.js';
import { asObject, isObject, type JsonObject } from '../../schema/json.js';
import type { Store } from '../../service/queries/store.js';
import type { Caller } from '../tenants/caller.js';
import { draftOf } from './drafts.js';
import type { Submission } from './queries/enqueue.js';
import { messageView } from './queries/view.js';
import { MAX_BATCH, type MessageView, SendBatch, SendRequest } from './schemas.js';
import { withStagedContents } from './staging.js';

/** A batch takes turns with other work after this much. */
const SLICE_CHARS = 64 * 1024;
/** What checking a message costs, apart from its text. */
const MESSAGE_CHARS = 128;
const ORDINARY_BATCH_CHARS = 768 * 1024;

const checkRequest = checker(SendRequest);
const checkBatch = checker(SendBatch);
const FIELDS = Object.keys(SendRequest.properties);
const NO_FIELDS = Object.fromEntries(FIELDS.map((field) => [field, undefined]));

/** Reads each field once, so that no getter can show the schema one value and the store another. */
function copyOf(request: unknown): unknown {
  if (!isObject(request)) return request;
  // Copies of one shape are also checked much faster than a program's own objects.
  const copy: JsonObject = { ...NO_FIELDS, ...request };
  if (Object.getPrototypeOf(request) !== Object.prototype) for (const field of FIELDS) copy[field] ??= request[field];
  return copy;
}

function withCopies(batch: unknown): unknown {
  const { messages, tenant } = asObject(batch);
  const fits = Array.isArray(messages) && messages.length <= MAX_BATCH;
  return fits ? { ...asObject(batch), tenant, messages: Array.from(messages, copyOf) } : batch;
}

export function sendOne({ settings, store }: Context, caller: Caller, request: unknown): Promise<MessageView[]> {
  return enqueue(store, { drafts: [draftOf(settings, caller, checkRequest(copyOf(request)))], inBatch: false });
}

export function sendTest({ settings, store }: Context, caller: Caller, request: unknown): Promise<MessageView[]> {
  const { options, ...draft } = draftOf(settings, caller, checkRequest(copyOf(request)));
  const details: Details = { ...options?.details, isTest: true };
  return enqueue(store, { drafts: [{ ...draft, options: { ...options, details } }], inBatch: false });
}

export async function sendMany({ settings, store }: Context, caller: Caller, batch: unknown): Promise<MessageView[]> {
  const { messages, tenant } = checkBatch(withCopies(batch));
  const drafts: Draft[] = [];
  // A host need not wait for one call before it makes the next, so its ordinary batches go at once, and in order.
  let charsLeft = caller.key ? SLICE_CHARS : ORDINARY_BATCH_CHARS;
  for (const request of messages) {
    const draft = draftOf(settings, caller, request, `messages[${drafts.length}].`, tenant);
    drafts.push(draft);
    charsLeft -= MESSAGE_CHARS + charsOf(draft);
    if (charsLeft > 0) continue;
    await nextTurn(draft.tenant);
    charsLeft = SLICE_CHARS;
  }
  const queue = (): Promise<MessageView[]> => enqueue(store, { drafts, inBatch: true });
  return sum(drafts, charsOf) > ORDINARY_BATCH_CHARS ? withStagedContents(store, drafts, queue) : queue();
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

/** Puts the Idempotency-Key header into the message. */
export function withKey(message: unknown, key: string | undefined): unknown {
  if (key === undefined || !isObject(message)) return message;
  if ((message.idempotencyKey ?? key) === key) return { ...message, idempotencyKey: key };
  throw invalid([{ path: 'idempotencyKey', message: 'differs from the Idempotency-Key header. Send one of the two.' }]);
}

/** A batch's key stands for those of its messages that have none, each by its position. */
export function batchWithKeys(batch: unknown, key: string | undefined): unknown {
  if (key === undefined || !isObject(batch) || !Array.isArray(batch.messages)) return batch;
  const messages = batch.messages.map((each, index) =>
    isObject(each) ? { idempotencyKey: `${key}#${index}`, ...each } : each,
  );
  return { ...batch, messages };
}
