type Prefix = 'msg' | 'cmp' | 'evt' | 'inb';

/** Fixed width, so that ids sort as text in the order of their making. */
export function formatId(prefix: Prefix, id: number): string {
  return `${prefix}_${id.toString(36).padStart(8, '0')}`;
}

export function parseId(prefix: Prefix, text: string): number | undefined {
  const id = Number.parseInt(text.slice(prefix.length + 1), 36);
  return Number.isSafeInteger(id) && id > 0 && formatId(prefix, id) === text ? id : undefined;
}

/** Travels with a request and comes back on its statuses. Other senders on the same number see it too. */
export function formatCallbackData(installation: string, id: number, attempt: number): string {
  return `fl:${installation}:${id}:${attempt}`;
}

export function parseCallbackData(installation: string, text: string): { id: number; attempt: number } | undefined {
  const [, from, id, attempt] = /^fl:(\w+):(\d{1,15}):(\d{1,9})$/.exec(text) ?? [];
  return from === installation ? { id: Number(id), attempt: Number(attempt) } : undefined;
}
