import type { ColumnType, Value } from '../database.js';

export const SQL_TYPES = {
  int: { name: 'bigint', oid: 20 },
  text: { name: 'text', oid: 25 },
  bytes: { name: 'bytea', oid: 17 },
} satisfies Record<ColumnType, unknown>;

const HEADER_BYTES = 20;
const LENGTH_BYTES = 4;
const INT_BYTES = 8;
const MAX_UTF8_BYTES_PER_UNIT = 3;

/** An array in PostgreSQL's binary form, which neither side has to escape or parse. */
export function encodeArray(type: ColumnType, values: readonly Value[]): Buffer {
  let room = HEADER_BYTES;
  for (const value of values) room += LENGTH_BYTES + roomFor(value);
  const buffer = Buffer.allocUnsafe(room);
  // One dimension, nulls allowed, the elements' type, their number, and the index of the first.
  let end = [1, 1, SQL_TYPES[type].oid, values.length, 1].reduce((at, word) => buffer.writeInt32BE(word, at), 0);
  for (const value of values) {
    const length = value === null ? -1 : put(buffer, end + LENGTH_BYTES, value);
    end = buffer.writeInt32BE(length, end) + Math.max(0, length);
  }
  return buffer.subarray(0, end);
}

function roomFor(value: Value): number {
  if (typeof value === 'number') return INT_BYTES;
  return typeof value === 'string' ? value.length * MAX_UTF8_BYTES_PER_UNIT : (value?.length ?? 0);
}

/** Returns how many bytes it took. */
function put(buffer: Buffer, at: number, value: NonNullable<Value>): number {
  if (typeof value === 'string') return buffer.write(value, at);
  if (typeof value !== 'number') {
    buffer.set(value, at);
    return value.length;
  }
  const whole = Math.round(value);
  buffer.writeInt32BE(Math.floor(whole / 2 ** 32), at);
  buffer.writeUInt32BE(whole >>> 0, at + 4);
  return INT_BYTES;
}
