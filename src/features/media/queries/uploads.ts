import type { ProviderError } from '../../../core/outcome.js';
import { RecentMap } from '../../../core/recent-map.js';
import { DAY_MS } from '../../../core/time.js';
import { wake } from '../../../core/transitions.js';
import type { Candidate } from '../../../dispatch/queries/admission/gate.js';
import type { RowWrite } from '../../../store/database.js';
import { MessageSet } from '../../../store/messages/message-set.js';
import { selectMessages } from '../../../store/messages/select.js';
import type { StreamRecord } from '../../../store/messages/streams.js';
import { LOOK_UP, merged, procedure } from '../../../store/procedure.js';
import { inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import type { MediaFile } from './files.js';

// The `uploads` table: what the provider has been given, for each file and number. Here `number` is the phone number
// id, since a name may pass to another phone.

declare module '../../../store/notices.js' {
  interface FeatureNotices {
    /** A message needs an attachment that the provider does not have yet. */
    upload: { stream: StreamRecord; file: MediaFile };
  }
}

/** The provider keeps an upload for 30 days. */
const PROVIDER_ID_LIFE_MS = 29 * DAY_MS;
const REFUSAL_LIFE_MS = 30_000;
/** Any more bulk messages that wait for one file wake at their own time. */
const MAX_WOKEN = 500;

const SAVE: RowWrite = {
  kind: 'insert',
  table: 'uploads',
  columns: { media: 'text', number: 'text', provider_id: 'text', error: 'text', until: 'int' },
  onConflict: `(media, number) DO UPDATE SET provider_id = NULL, error = NULL, until = excluded.until`,
};
const END: RowWrite = {
  kind: 'update',
  table: 'uploads',
  columns: { provider_id: 'text', error: 'text', until: 'int', media: 'text', number: 'text' },
  keyLength: 2,
};

/** With neither an id nor an error, it is under way. */
export interface Upload {
  media: string;
  number: string;
  providerId: string | null;
  error: string | null;
  untilMs: number;
}

export const uploadKey = (media: string, number: string): string => `${media} ${number}`;

/** By `uploadKey`. */
export async function selectUploads({ db, nowMs }: Transaction, media: string[]): Promise<Map<string, Upload>> {
  const uploads = await db.all<Upload>(sql`SELECT media, number, provider_id AS "providerId", error, until AS "untilMs"
    FROM uploads WHERE media ${inTexts(media)} AND until > ${nowMs}`);
  return new Map(uploads.map((each) => [uploadKey(each.media, each.number), each]));
}

export function startUploads({ db }: Transaction, uploads: Upload[]): Promise<void> {
  return db.write(
    SAVE,
    uploads.map(({ media, number, untilMs }) => [media, number, null, null, untilMs]),
  );
}

/** Who waits for each upload. Whoever is forgotten here asks again by itself. */
class Waiting extends RecentMap<string, { ids: Set<number>; campaigns: Map<number, StreamRecord> }> {
  constructor() {
    super(50_000);
  }
}

/** Asks for the upload, whose end will wake the candidate. It may end before this commit, so that is noted at once. */
export function requestUpload(tx: Transaction, file: MediaFile, { message, stream, number }: Candidate): void {
  tx.announce({ kind: 'upload', stream, file });
  const key = uploadKey(file.id, number.phoneNumberId);
  const waiting = tx.session.memory(Waiting).get(key) ?? { ids: new Set(), campaigns: new Map() };
  if (stream.lane !== 'bulk' || waiting.ids.size < MAX_WOKEN) waiting.ids.add(message.id);
  if (stream.campaign !== 0) waiting.campaigns.set(stream.id, stream);
  tx.session.memory(Waiting).set(key, waiting);
}

/** Whether a message still waits for an upload whose turn has come. If none does, the next to need it asks afresh. */
export const isAwaited = procedure(
  async (tx, { media, number }: Pick<Upload, 'media' | 'number'>): Promise<boolean> => {
    const key = uploadKey(media, number);
    const waiting = tx.session.memory(Waiting).get(key);
    if (!waiting) return true;
    const isAnyQueued = (await selectMessages(tx, [...waiting.ids])).some(({ state }) => state === 'queued');
    if (!isAnyQueued) tx.session.memory(Waiting).delete(key);
    return isAnyQueued;
  },
  LOOK_UP,
);

export type UploadResult = { media: string; number: string } & ({ providerId: string } | { error: ProviderError });

export const uploaded = merged(async (tx, results: UploadResult[]): Promise<undefined[]> => {
  const endOf = (result: UploadResult) =>
    'providerId' in result
      ? [result.providerId, null, tx.nowMs + PROVIDER_ID_LIFE_MS]
      : [null, JSON.stringify(result.error), tx.nowMs + REFUSAL_LIFE_MS];
  await tx.db.write(
    END,
    results.map((result) => [...endOf(result), result.media, result.number]),
  );

  const waiting = tx.session.memory(Waiting);
  const keys = results.map(({ media, number }) => uploadKey(media, number));
  const woken = keys.flatMap((key) => waiting.get(key) ?? []);
  for (const { campaigns } of woken) for (const key of campaigns.values()) tx.announce({ kind: 'changed', key });
  const messages = await MessageSet.byIds(
    tx,
    woken.flatMap(({ ids }) => [...ids]),
  );
  await messages.apply((message) => (message.reason === 'upload' ? wake(message, tx.nowMs) : message));
  tx.afterCommit.push(() => {
    for (const key of keys) waiting.delete(key);
  });
  return [];
});
