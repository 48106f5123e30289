import { setTimeout as sleep } from 'node:timers/promises';
import type { SendRequest } from 'fairlane';
import { nowMs, repeatDuring } from './time.js';
import { replyMessage } from './traffic.js';

/** When each reply was handed over, by its index. */
export type Departures = Map<number, number>;
type Send = (reply: SendRequest, index: number) => Promise<unknown>;

export interface Pace {
  perSecond: number;
  seconds: number;
}

let nextIndex = 0;

/** Replies at random moments until `work` ends. None waits for the one before, so a stall counts for all it delays. */
export async function sendRepliesDuring(work: Promise<unknown>, send: Send, perSecond: number): Promise<Departures> {
  const departures: Departures = new Map();
  const calls: Promise<unknown>[] = [];
  await repeatDuring(
    work,
    () => (-Math.log(1 - Math.random()) * 1000) / perSecond,
    () => {
      const index = nextIndex++;
      const reply = replyMessage(index);
      departures.set(index, nowMs());
      const call = send(reply, index);
      // A failure is thrown below, once `work` has ended.
      call.catch(() => {});
      calls.push(call);
    },
  );
  await Promise.all(calls);
  return departures;
}

export function sendReplies(send: Send, { perSecond, seconds }: Pace): Promise<Departures> {
  return sendRepliesDuring(sleep(seconds * 1000), send, perSecond);
}
