type Prefix = 'msg' | 'cmp' | 'evt' | 'inb';

const LOW_PART = 36 ** 5;

/** Padded, so that ids sort as text in the order of their making. */
export function formatId(prefix: Prefix, id: number): string {
  // In two parts, since a number beyond 32 bits is converted many times more slowly.
  const high = Math.floor(id / LOW_PART);
  const low = id - high * LOW_PART;
  return `${prefix}_${(high | 0).toString(36).padStart(3, '0')}${(low | 0).toString(36).padStart(5, '0')}`;
}

export function parseId(prefix: Prefix, text: string): number | undefined {
  const id = Number.parseInt(text.slice(prefix.length + 1), 36);
  return Number.isSafeInteger(id) && id > 0 && formatId(prefix, id) === text ? id : undefined;
}

export interface CallbackData {
  id: number;
  attempt: number;
  /** Missing on what the first release sent. */
  startedAtMs?: number | undefined;
}

/**
 * Travels with a request and comes back on its statuses. Other senders on the same number see it too.
 * The time tells this attempt from one with the same number that a restore from backup has undone.
 */
export function formatCallbackData(
  installation: string,
  id: number,
  attempt: { number: number; startedAtMs: number },
): string {
  return `fl:${installation}:${id}:${attempt.number}:${attempt.startedAtMs}`;
}

export function parseCallbackData(installation: string, text: string): CallbackData | undefined {
  const [, from, id, attempt, startedAtMs] = /^fl:(\w+):(\d{1,16}):(\d{1,9})(?::(\d{1,16}))?$/.exec(text) ?? [];
  if (from !== installation) return undefined;
  return {
    id: Number(id),
    attempt: Number(attempt),
    startedAtMs: startedAtMs === undefined ? undefined : Number(startedAtMs),
  };
}
