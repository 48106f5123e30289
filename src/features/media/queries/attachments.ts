import { costOf } from '../../../core/message.js';
import type { ProviderError } from '../../../core/outcome.js';
import type { Candidate, OpenGate, Verdict } from '../../../dispatch/queries/admission/gate.js';
import { inspectContent, replaceMediaIds } from '../../../whatsapp/content.js';
import { pauseCampaign } from '../../campaigns/queries/records.js';
import { selectMedia } from './files.js';

/** The upload wakes those who wait for it. This is for when the node that ran it dies. */
const ASK_AGAIN_MS = 5000;

interface Upload {
  media: string;
  number: string;
  providerId: string | null;
  error: string | null;
  untilMs: number;
}

/** Puts the provider's ids in place of ours. A message whose file the provider lacks waits, in no slot, for the upload. */
export const attachments: OpenGate = async (tx, candidates) => {
  const needs = new Map<Candidate, string[]>();
  for (const each of candidates) {
    if (each.content.includes('"med_')) needs.set(each, inspectContent(JSON.parse(each.content), 'content').mediaIds);
  }
  const ids = [...new Set([...needs.values()].flat())];
  if (ids.length === 0) return undefined;
  const files = await selectMedia(tx, ids);
  const sql =
    'SELECT media, number, provider_id AS "providerId", error, until AS "untilMs" FROM uploads WHERE media IN :texts AND until > ?';
  const uploads = new Map(
    (await tx.db.all<Upload>(sql, ids, tx.nowMs)).map((each) => [`${each.media} ${each.number}`, each]),
  );
  const started: Upload[] = [];
  const paused = new Map<number, ProviderError & { cause: string }>();

  const refuse = ({ campaign }: Candidate, cause: string, error: ProviderError): Verdict => {
    if (!campaign) return { kind: 'fail', reason: cause };
    paused.set(campaign.id, { cause, ...error });
    return { kind: 'block', block: { reason: 'paused' } };
  };

  const awaitUpload = (candidate: Candidate, media: string, size: number): Verdict => {
    const { message, number, campaign } = candidate;
    const untilMs = tx.nowMs + ASK_AGAIN_MS;
    tx.announce({ kind: 'upload', number: number.name, media });
    if (!uploads.has(`${media} ${number.name}`)) {
      const upload = { media, number: number.name, providerId: null, error: null, untilMs: tx.nowMs + 3_600_000 };
      uploads.set(`${media} ${number.name}`, upload);
      started.push(upload);
      // The message that causes the upload pays for it in the rotation.
      candidate.message = { ...message, cost: costOf('upload', size) };
    } else if (campaign) return { kind: 'block', block: { reason: 'upload', untilMs } };
    return { kind: 'postpone', reason: 'upload', untilMs };
  };

  return {
    check(candidate) {
      const providerIds = new Map<string, string>();
      for (const id of needs.get(candidate) ?? []) {
        const file = files.get(id);
        if (file?.tenant !== candidate.stream.tenant) {
          return refuse(candidate, 'media_missing', { code: null, message: `There is no attachment ${id}.` });
        }
        const upload = uploads.get(`${id} ${candidate.number.name}`);
        if (upload?.error) return refuse(candidate, 'media_refused', JSON.parse(upload.error));
        if (!upload?.providerId) return awaitUpload(candidate, id, file.size);
        providerIds.set(id, upload.providerId);
      }
      if (providerIds.size > 0) candidate.content = replaceMediaIds(candidate.content, providerIds);
      return undefined;
    },
    async save() {
      const upsert = `INSERT INTO uploads VALUES (?, ?, NULL, NULL, ?)
        ON CONFLICT (media, number) DO UPDATE SET provider_id = NULL, error = NULL, until = excluded.until`;
      for (const { media, number, untilMs } of started) await tx.db.run(upsert, media, number, untilMs);
      for (const [id, pause] of paused) await pauseCampaign(tx, id, pause);
      await tx.db.run(
        'UPDATE media SET used_at = ? WHERE id IN :texts AND used_at < ?',
        tx.nowMs,
        ids,
        tx.nowMs - 60_000,
      );
    },
  };
};
