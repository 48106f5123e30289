import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../../core/collections.js';
import type { Draft } from '../../../core/draft.js';
import { changed, type Details, type Message, NO_DETAILS } from '../../../core/message.js';
import { withSortedKeys } from '../../../schema/json.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { selectMessages } from '../../../store/messages/select.js';
import { selectStagedContents } from '../../../store/messages/staged.js';
import { inTexts, type Sql, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { namesOf } from '../../consent/queries/opt-outs.js';

export const keyOf = ({ tenant, options }: Draft): string | undefined =>
  options?.idempotencyKey === undefined ? undefined : `${tenant} ${options.idempotencyKey}`;

/** A message that is known to be new is stored even if an earlier one has its key, which stays with that one. */
export function dropKeysOfTwins(drafts: Draft[], stored: ReadonlyMap<string, Message>): void {
  const seen = new Set<string>();
  for (const draft of drafts) {
    const key = draft.options?.isNew && keyOf(draft);
    if (!key) continue;
    if (stored.has(key) || seen.has(key)) draft.options = { ...draft.options, idempotencyKey: undefined };
    seen.add(key);
  }
}

const idsWithKeys = (keys: string[]): Sql => sql`SELECT id FROM messages WHERE idempotency_key ${inTexts(keys)}`;

export async function messagesByKey(tx: Transaction, keys: string[]): Promise<Map<string, Message>> {
  const byKey = new Map<string, Message>();
  const ids = keys.length > 0 ? (await tx.db.tuples<[number]>(idsWithKeys(keys))).flat() : [];
  if (ids.length === 0) return byKey;
  // Those of a deleted tenant that had the same name.
  const orphans: number[] = [];
  for (const message of await selectMessages(tx, ids)) {
    const key = message.idempotencyKey ?? '';
    if (key.startsWith(`${tx.session.streams.get(message.stream).tenant} `)) byKey.set(key, message);
    else orphans.push(message.id);
  }
  await (await MessageSet.byIds(tx, orphans)).apply((message) => changed(message, { idempotencyKey: undefined }));
  return byKey;
}

/** Gives the drafts whose keys have come before their contents back, so that they can be compared. */
export async function readStagedRepeats(
  tx: Transaction,
  drafts: Draft[],
  stored: ReadonlyMap<string, Message>,
): Promise<void> {
  if (drafts.every(({ stagedId }) => stagedId === undefined)) return;
  const repeats = [...groupBy(drafts, keyOf)].flatMap(([key, same]) =>
    key && (stored.has(key) || same.length > 1) ? same : [],
  );
  const contents = await selectStagedContents(
    tx.db,
    repeats.flatMap(({ stagedId }) => stagedId ?? []),
  );
  for (const draft of repeats) draft.content = contents.get(draft.stagedId ?? 0) ?? draft.content;
}

/** What the first request with an idempotency key asked for. */
export interface FirstRequest {
  number: string;
  contact: string;
  content: string;
  details?: Details | undefined;
}

/**
 * Tells a repeat from another message under the same key. The order of an object's keys makes no difference.
 * Requests are compared only when a key comes again, so a new message pays nothing for it.
 */
export function isRepeatOf(first: FirstRequest, draft: Draft): boolean {
  const [was, is] = [first.details ?? NO_DETAILS, draft.options?.details ?? NO_DETAILS];
  if (was.fingerprint)
    return namesOf([draft.contact]).some((contact) => was.fingerprint === fingerprintOf({ ...draft, contact }));
  return (
    first.number === draft.number &&
    first.contact === draft.contact &&
    was.terms === is.terms &&
    was.afterDelivered === is.afterDelivered &&
    isSameJson(was.replacedContent ?? first.content, draft.content) &&
    isSameJson(was.fallback?.content ?? 'null', is.fallback?.content ?? 'null') &&
    isDeepStrictEqual(was.metadata, is.metadata)
  );
}

function isSameJson(a: string, b: string): boolean {
  return a === b || isDeepStrictEqual(JSON.parse(a), JSON.parse(b));
}

/** As version 0.1.0 stored it with each message that had a key. */
function fingerprintOf({ number, contact, content, options = {} }: Draft): string {
  const { sendAtMs, expiresAtMs, ttlMs, lane, details } = options;
  const times = { sendAtMs, expiresAtMs, ttlMs };
  const parts = [number, contact, JSON.parse(content), times, lane, { ...details, terms: undefined }];
  const json = JSON.stringify(parts, (_, value) => withSortedKeys(value));
  return hash('sha256', json, 'base64url').slice(0, 22);
}
