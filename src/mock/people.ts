import type { LedgerEntry } from './ledger.js';
import type { MockOptions } from './options.js';
import { DAY_MS } from './time.js';

export interface Person {
  /** The same under every alias that the mock knows. */
  key: string;
  /** Absent when the person was named by user id alone. */
  waId?: string;
  isGroup?: boolean;
}

export interface Aliases {
  from?: string;
  userId?: string;
}

// A user id that the mock makes up is the wa_id backwards: it maps both ways with nothing to remember.
const MADE_UP = 'ZZ.';
const backwards = (text: string): string => [...text].reverse().join('');

export const digitsOf = (phone: string): string => phone.replace(/\D/g, '');

/** The customers: their aliases, their 24-hour windows and their marketing preferences. */
export class People {
  readonly #waIdByUserId = new Map<string, string>();
  readonly #userIdByWaId = new Map<string, string>();
  readonly #wroteAtMs = new Map<string, number>();
  readonly #stopped = new Set<string>();

  addressedBy({ body, to, phoneNumberId }: LedgerEntry, options: MockOptions): Person {
    if (body.recipient_type === 'group') return { key: to, isGroup: true };
    if (body.to === undefined) return this.#withUserId(to);
    const prefix = to.includes('+') ? '' : (options.numbers?.[phoneNumberId]?.countryCodeWithoutPlus ?? '');
    return withPhone(prefix + to, options);
  }

  /** Given both aliases, remembers that they are one person. */
  meet({ from, userId }: Aliases, options: MockOptions): Person {
    if (from === undefined) {
      if (userId === undefined) throw new TypeError('The customer has no name. Give from, userId or both.');
      return this.#withUserId(userId);
    }
    const person = withPhone(from, options);
    if (userId !== undefined) {
      this.#waIdByUserId.set(userId, person.key);
      this.#userIdByWaId.set(person.key, userId);
    }
    return person;
  }

  userIdOf({ key }: Person): string {
    return key.includes('.') ? key : (this.#userIdByWaId.get(key) ?? MADE_UP + backwards(key));
  }

  noteInbound(phoneNumberId: string, person: Person, atMs: number): void {
    const conversation = conversationOf(phoneNumberId, person);
    this.#wroteAtMs.set(conversation, Math.max(atMs, this.#wroteAtMs.get(conversation) ?? 0));
  }

  isInWindow(phoneNumberId: string, person: Person, atMs: number): boolean {
    return atMs < (this.#wroteAtMs.get(conversationOf(phoneNumberId, person)) ?? 0) + DAY_MS;
  }

  setStopped(phoneNumberId: string, person: Person, isStopped: boolean): void {
    this.#stopped[isStopped ? 'add' : 'delete'](conversationOf(phoneNumberId, person));
  }

  hasStopped(phoneNumberId: string, person: Person): boolean {
    return this.#stopped.has(conversationOf(phoneNumberId, person));
  }

  #withUserId(userId: string): Person {
    const madeUpFrom = userId.startsWith(MADE_UP) ? backwards(userId.slice(MADE_UP.length)) : undefined;
    return { key: this.#waIdByUserId.get(userId) ?? madeUpFrom ?? userId };
  }
}

function withPhone(phone: string, { waIdOf }: MockOptions): Person {
  const digits = digitsOf(phone);
  const waId = waIdOf?.(digits) ?? digits;
  return { key: waId, waId };
}

function conversationOf(phoneNumberId: string, person: Person): string {
  return `${phoneNumberId} ${person.key}`;
}
