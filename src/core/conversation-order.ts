import { invariant } from './invariant.js';
import { changed, isOpen, type Message, NEVER_MS } from './message.js';
import { postpone, wake } from './transitions.js';

// Outside campaigns, the messages of one stream to one contact go one at a time. The first to be chosen holds the
// conversation's lock, through any retries, until it is no longer open. The others wait for it in the store, where they
// cost no memory and no turns. A first attempt with nothing behind it holds the lock without writing it down.

export const lockOf = (stream: number, contact: string): string => `${stream} ${contact}`;

export function holdsLock({ lock, place }: Message): boolean {
  return lock !== null && place === 0;
}

/** Writes down that the message is the one in progress. */
export function takeLock(message: Message, lock: string): Message {
  invariant(isOpen(message.state), 'only an open message holds a lock');
  return message.lock === null ? changed(message, { lock, place: 0 }) : message;
}

export function waitForLock(message: Message, lock: string, nowMs: number): Message {
  invariant(message.state === 'queued' && message.lock === null, 'a message waits for one lock, while it is queued');
  return postpone(changed(message, { lock, place: Math.max(1, message.sendAtMs) }), 'conversation', NEVER_MS, nowMs);
}

/** For the first that waits, once the holder has let go. */
export function receiveLock(message: Message, nowMs: number): Message {
  return message.place === 0 ? message : changed(wake(message, nowMs), { place: 0 });
}

/** A message lets go when it ends or changes stream. One that comes back from an attempt keeps the lock, in writing. */
export function withLock(before: Message, after: Message): Message {
  if (after.lock !== null)
    return isOpen(after.state) && after.stream === before.stream ? after : changed(after, { lock: null, place: 0 });
  const comesBack = before.state === 'sending' && after.state === 'queued' && after.laneReason !== 'campaign';
  return comesBack && after.stream === before.stream ? takeLock(after, lockOf(after.stream, after.contact)) : after;
}

/** What `after: "delivered"` waits for. */
export function hasArrivedOrNever({ state }: Message): boolean {
  return state === 'delivered' || state === 'read' || state === 'failed' || state === 'skipped';
}
