import pg from 'pg';
import { FairlaneError } from '../../core/refusal.js';

/** No connection could be made. */
export class Unreachable extends Error {}

/** The connection broke, and took its open transaction with it. */
export class ConnectionLost extends Error {}

// Each pattern lists SQLSTATE codes, or the classes that they start with.

/** Connection errors, a shutdown, our idle timeout, and a server that has become a standby. */
const ENDS_CONNECTION = /^(08|57P|25P03|25006|0A000)/;
/** A deadlock or serialization failure, a lock timeout, and a unique key that another node took first. */
const LOST_A_RACE = /^(40|55P03|23505)/;
/** Disk or memory is full, a statement timed out, a file cannot be read, or a lock is not being given up. */
const SERVER_TROUBLE = /^(53|57|58|55P03)/;
const NUL_IN_TEXT = '22021';

const hasCode = (error: unknown, codes: RegExp): boolean =>
  error instanceof pg.DatabaseError && codes.test(error.code ?? '');

/** A system error is named by its code alone: its message has the server's address, and tenants read these. */
export function causeOf(error: Error & { code?: string }): string {
  return error instanceof pg.DatabaseError ? error.message : (error.code ?? error.message);
}

/** Sorts what the client reports into the errors of this file, a refusal, or the server's own word. */
export function interpret(error: Error): Error {
  if (!(error instanceof pg.DatabaseError) || hasCode(error, ENDS_CONNECTION))
    return new ConnectionLost(causeOf(error));
  if (error.code !== NUL_IN_TEXT) return error;
  return new FairlaneError('invalid_request', 'A name, key or id holds the character U+0000. Leave it out.');
}

export function isTransient(error: unknown): boolean {
  return error instanceof ConnectionLost || hasCode(error, LOST_A_RACE);
}

export function isDamage(error: unknown): boolean {
  return hasCode(error, /^XX00[12]/);
}

export function isOutage(error: unknown): boolean {
  return error instanceof Unreachable || error instanceof ConnectionLost || hasCode(error, SERVER_TROUBLE);
}
