import type { Outcome, ProviderError } from './outcome.js';
import type { TurnReason } from './scheduler/parts.js';
import type { Category, LaneReason, MessageState, WaitReason, WorkClass } from './words.js';

/** The due time of a message that waits for an event, not for a moment. */
export const NEVER_MS = 8e15;

export interface Attempt {
  number: number;
  startedAtMs: number;
  why: TurnReason;
  /** What last stood between the message and its slot. */
  waitedFor: WaitReason;
  endedAtMs?: number;
  outcome?: Outcome['kind'];
  providerId?: string;
  error?: ProviderError;
}

/** A wait that is this message's own. Waits that it shares with its stream are recorded on the stream. */
export type Wait = [reason: WaitReason, fromMs: number, untilMs: number];

export interface Pricing {
  category: string;
  type: string | null;
  billable: boolean;
}

export interface History {
  attempts: Attempt[];
  waits?: Wait[];
  /** Changes of state that no attempt accounts for: receipts, skips, and retries that someone asked for. */
  changes?: [state: MessageState, atMs: number][];
  /** Attempts that count against the lane's allowance. */
  spent?: number;
  /** The provider took it, and holds it back to assess its quality. */
  heldByProvider?: true;
  /** What the provider charges for it, once a status has said. */
  pricing?: Pricing;
  /** The message that waits, with `after: "delivered"`, for this one. */
  awaitedBy?: number;
  /** The provider's own reply, kept until a caller of the Graph route on another node has fetched it. */
  reply?: { status: number; body: string };
}

/** What is fixed at intake, and what most messages lack. */
export interface Details {
  metadata?: unknown;
  /** Of the request, to tell a repeat from a reuse of its idempotency key. */
  fingerprint?: string;
  afterDelivered?: true;
  /** The caller set the deadline, so it does not follow the lane. */
  ownDeadline?: true;
  /** In the campaign's file. */
  row?: number;
  /** A caller of the Graph route is waiting on this node. */
  caller?: { node: string; callbackData?: string; marketing?: true };
}

export interface Message {
  id: number;
  stream: number;
  state: MessageState;
  /** Why it failed or was skipped; while it is queued, what it was last put off for. */
  reason: string | null;
  /** While it is queued; otherwise 0. */
  dueAtMs: number;
  /** The conversation lock that it holds or waits for. See `conversation-order.ts`. */
  lock: string | null;
  /** 0 for the holder of the lock. Those that wait get it in this order. */
  place: number;
  /** As addressed: a phone number's digits, or a business-scoped user id. */
  contact: string;
  /** JSON: the provider's message object or, in a campaign, the values that fill it. */
  content: string;
  laneReason: LaneReason;
  /** Its template as `name:language`. A campaign's rows have none of their own. */
  template?: string | undefined;
  /** That of its template, if it was known when the message was queued or sent. */
  category?: Category | undefined;
  /** It came in a batch. */
  inBatch?: boolean | undefined;
  cost: number;
  createdAtMs: number;
  sendAtMs: number;
  /** Null in a campaign, whose own deadline counts. */
  expiresAtMs: number | null;
  /** With its tenant's name before it. */
  idempotencyKey?: string | undefined;
  details: Details;
  history: History;
  /** Part of its stored row could not be read. */
  isDamaged?: true | undefined;
}

/** Why a message fails that cannot be read or sent as it is stored. */
export const INVALID_MESSAGE = 'invalid_message';

/** In place of content that was stored ahead of its message. See `store/messages/staged.ts`. */
export const STAGED = '';

export const NO_DETAILS: Details = {};
export const NO_HISTORY: History = { attempts: [] };

/**
 * A copy with some fields changed. Each field is named, since in V8 every spread of a spread has a new shape,
 * which makes the copy and all later reads of it several times slower.
 */
export function changed(message: Message, change: Partial<Message>): Message {
  const copy = {
    id: message.id,
    stream: message.stream,
    state: message.state,
    reason: message.reason,
    dueAtMs: message.dueAtMs,
    lock: message.lock,
    place: message.place,
    contact: message.contact,
    content: message.content,
    laneReason: message.laneReason,
    template: message.template,
    category: message.category,
    inBatch: message.inBatch,
    cost: message.cost,
    createdAtMs: message.createdAtMs,
    sendAtMs: message.sendAtMs,
    expiresAtMs: message.expiresAtMs,
    idempotencyKey: message.idempotencyKey,
    details: message.details,
    history: message.history,
    isDamaged: message.isDamaged,
  } satisfies Record<keyof Message, unknown>;
  return Object.assign(copy, change);
}

const UPLOAD_STEP_BYTES = 256 * 1024;

export function costOf(workClass: WorkClass, uploadBytes = 0): number {
  if (workClass === 'text') return 1;
  return workClass === 'media' ? 2 : 2 + Math.max(1, Math.ceil(uploadBytes / UPLOAD_STEP_BYTES));
}

export function workClassOf(cost: number): WorkClass {
  if (cost === 1) return 'text';
  return cost === 2 ? 'media' : 'upload';
}

export function addressOf(contact: string): string {
  return contact === '' || contact.includes('.') ? contact : `+${contact}`;
}

export function isOpen(state: MessageState): boolean {
  return state === 'queued' || state === 'sending';
}

export function providerIdOf({ history }: Message): string | undefined {
  return history.attempts.findLast((attempt) => attempt.providerId !== undefined)?.providerId;
}

/** `Infinity` if it has had no attempt. */
export function lastAttemptMs({ history }: Message): number {
  return history.attempts.at(-1)?.startedAtMs ?? Infinity;
}

export function lastChangeMs({ createdAtMs, history }: Message): number {
  const attempt = history.attempts.at(-1);
  return Math.max(createdAtMs, attempt?.endedAtMs ?? attempt?.startedAtMs ?? 0, history.changes?.at(-1)?.[1] ?? 0);
}
