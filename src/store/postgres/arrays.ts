import type { ColumnType, Value } from '../database.js';

export const SQL_TYPES = {
  int: { name: 'bigint', oid: 20 },
  text: { name: 'text', oid: 25 },
  bytes: { name: 'bytea', oid: 17 },
} satisfies Record<ColumnType, unknown>;

const WORD_BYTES = 4;
const HEADER_BYTES = 5 * WORD_BYTES;
const INT_BYTES = 8;
const MAX_UTF8_BYTES_PER_UNIT = 3;

/** An array in PostgreSQL's binary form, which neither side has to escape or parse. */
export function encodeArray(type: ColumnType, values: readonly Value[]): Buffer {
  // By index: an iterator over lists of so many kinds would make an object for each value.
  let room = HEADER_BYTES;
  for (let index = 0; index < values.length; index++) room += WORD_BYTES + roomFor(values[index] as Value);
  const buffer = Buffer.allocUnsafe(room);
  const words = new DataView(buffer.buffer, buffer.byteOffset, room);
  // One dimension, nulls allowed, the elements' type, their number, and the index of the first.
  for (const [index, word] of [1, 1, SQL_TYPES[type].oid, values.length, 1].entries())
    words.setInt32(index * WORD_BYTES, word);
  let end = HEADER_BYTES;
  for (let index = 0; index < values.length; index++) {
    const value = values[index] as Value;
    const length = value === null ? -1 : put(buffer, words, end + WORD_BYTES, value);
    words.setInt32(end, length);
    end += WORD_BYTES + Math.max(0, length);
  }
  return buffer.subarray(0, end);
}

function roomFor(value: Value): number {
  if (typeof value === 'number') return INT_BYTES;
  return typeof value === 'string' ? value.length * MAX_UTF8_BYTES_PER_UNIT : (value?.length ?? 0);
}

/** Returns how many bytes it took. */
function put(buffer: Buffer, words: DataView, at: number, value: NonNullable<Value>): number {
  if (typeof value === 'string') return buffer.write(value, at);
  if (typeof value !== 'number') {
    buffer.set(value, at);
    return value.length;
  }
  const whole = Math.round(value);
  words.setInt32(at, Math.floor(whole / 2 ** 32));
  words.setUint32(at + WORD_BYTES, whole >>> 0);
  return INT_BYTES;
}
