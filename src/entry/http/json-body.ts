import { type FairlaneError, invalid } from '../../core/refusal.js';
import { nextTurn } from '../../runtime/turns.js';
import { isObject, jsonIn } from '../../schema/json.js';

// JSON.parse cannot be interrupted, and takes seconds over 16 MB of brackets. So a large body is first scanned, which
// refuses what no caller needs, and the items of its lists are then parsed one at a time.

/** Below this, parsing takes about a millisecond at worst. */
const SMALL_BYTES = 32 * 1024;
const SLICE_BYTES = 128 * 1024;
const MAX_NESTING = 100;
/** In one item, and outside them. A message at its largest has fewer. */
const MAX_VALUES = 70_000;
const MAX_ITEMS = 10_000;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

type Span = [start: number, end: number];

export async function parseBody(bytes: Buffer, owner: string | undefined): Promise<unknown> {
  if (bytes.length <= SMALL_BYTES) return jsonIn(bytes);
  const spans = await findItems(bytes, owner);
  const items: unknown[] = [];
  const outline: Buffer[] = [];
  let sliceEnd = 0;
  for (const [index, [start, end]] of spans.entries()) {
    if (start >= sliceEnd) {
      await nextTurn(owner);
      sliceEnd = start + SLICE_BYTES;
    }
    items.push(jsonIn(bytes.subarray(start, end)));
    // No other list stands this deep in the outline, so one can hold the item's place.
    outline.push(bytes.subarray(spans[index - 1]?.[1] ?? 0, start), Buffer.from(`[${index}]`));
  }
  const body = jsonIn(Buffer.concat([...outline, bytes.subarray(spans.at(-1)?.[1] ?? 0)]));
  for (const list of isObject(body) || Array.isArray(body) ? Object.values(body) : []) {
    if (typeof list !== 'object' || list === null) continue;
    const members = list as Record<string, unknown>;
    for (const [key, value] of Object.entries(members)) if (Array.isArray(value)) members[key] = items[value[0]];
  }
  return body;
}

/** Where the objects and lists at the third level lie, such as the messages of a batch. */
async function findItems(bytes: Buffer, owner: string | undefined): Promise<Span[]> {
  const scanner = new Scanner(bytes);
  do await nextTurn(owner);
  while (scanner.scan(SLICE_BYTES));
  return scanner.spans;
}

class Scanner {
  readonly spans: Span[] = [];
  private at = 0;
  private depth = 0;
  private inString = false;
  private itemStart = 0;
  private itemValues = 0;
  private otherValues = 0;

  constructor(private readonly bytes: Buffer) {}

  /** Returns whether there is more. */
  scan(length: number): boolean {
    const { bytes } = this;
    const end = Math.min(bytes.length, this.at + length);
    let { at, inString } = this;
    for (; at < end; at++) {
      const byte = bytes[at];
      if (inString) {
        if (byte === BACKSLASH) at += 1;
        else inString = byte !== QUOTE;
      } else if (byte === QUOTE) inString = true;
      else if (byte === COMMA) this.countValue();
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) this.open(at);
      else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && this.depth-- === 3) this.closeItem(at);
    }
    Object.assign(this, { at, inString });
    return at < bytes.length;
  }

  private open(at: number): void {
    if (++this.depth > MAX_NESTING) throw refusal(`nests deeper than ${MAX_NESTING} levels. Flatten it.`);
    if (this.depth === 3) Object.assign(this, { itemStart: at, itemValues: 0 });
    this.countValue();
  }

  private closeItem(at: number): void {
    if (this.spans.push([this.itemStart, at + 1]) > MAX_ITEMS)
      throw refusal(`has over ${MAX_ITEMS} items. Send fewer in one call.`);
  }

  private countValue(): void {
    const count = this.depth >= 3 ? ++this.itemValues : ++this.otherValues;
    if (count > MAX_VALUES) throw refusal(`has a part with over ${MAX_VALUES} values. Send less in one call.`);
  }
}

const refusal = (message: string): FairlaneError => invalid([{ path: 'body', message }]);
