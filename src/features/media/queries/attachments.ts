import type { Verdict } from '../../../core/admission/verdict.js';
import { costOf, INVALID_MESSAGE } from '../../../core/message.js';
import type { ProviderError } from '../../../core/outcome.js';
import { HOUR_MS } from '../../../core/time.js';
import type { Candidate, OpenGate } from '../../../dispatch/queries/admission/gate.js';
import { logFault } from '../../../dispatch/queries/faulty-messages.js';
import { inTexts, sql } from '../../../store/sql.js';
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
  const named = candidates.filter(({ content }) => content.includes('"med_'));
  if (named.length === 0) return undefined;
  const needs = new Map(named.map((each) => [each, mediaIdsIn(each)]));
  const files = await selectMedia(tx, [...new Set([...needs.values()].flatMap((each) => each ?? []))]);
  const ids = [...files.keys()];
  const known = await tx.db.all<Upload>(sql`SELECT media, number, provider_id AS "providerId", error, until AS "untilMs"
    FROM uploads WHERE media ${inTexts(ids)} AND until > ${tx.nowMs}`);
  const uploads = new Map(known.map((each) => [`${each.media} ${each.number}`, each]));
  const started: Upload[] = [];
  const paused = new Map<number, ProviderError & { cause: string }>();

  // A file that the campaign itself names would fail every row. One from a column fails only its own.
  const refuse = ({ campaign }: Candidate, id: string, cause: string, error: ProviderError): Verdict => {
    if (!campaign || !JSON.stringify(campaign.content).includes(JSON.stringify(id)))
      return { kind: 'fail', reason: cause };
    paused.set(campaign.id, { cause, ...error });
    return { kind: 'block', block: { reason: 'paused' } };
  };

  const awaitUpload = (candidate: Candidate, media: string, size: number): Verdict => {
    const { message, number, campaign } = candidate;
    const untilMs = tx.nowMs + ASK_AGAIN_MS;
    tx.announce({ kind: 'upload', number: number.name, media });
    if (!uploads.has(`${media} ${number.name}`)) {
      const upload = { media, number: number.name, providerId: null, error: null, untilMs: tx.nowMs + HOUR_MS };
      uploads.set(`${media} ${number.name}`, upload);
      started.push(upload);
      // The message that causes the upload pays for it in the rotation.
      candidate.message = { ...message, cost: costOf('upload', size) };
    } else if (campaign) return { kind: 'block', block: { reason: 'upload', untilMs } };
    return { kind: 'postpone', reason: 'upload', untilMs };
  };

  return {
    check(candidate) {
      if (!needs.has(candidate)) return undefined;
      const needed = needs.get(candidate);
      if (!needed) {
        logFault(tx, candidate.message.id, 'its content is not valid');
        return { kind: 'fail', reason: INVALID_MESSAGE };
      }
      const providerIds = new Map<string, string>();
      for (const id of needed) {
        const file = files.get(id);
        if (file?.tenant !== candidate.stream.tenant) {
          return refuse(candidate, id, 'media_missing', { code: null, message: `There is no attachment ${id}.` });
        }
        const upload = uploads.get(`${id} ${candidate.number.name}`);
        if (upload?.error) return refuse(candidate, id, 'media_refused', JSON.parse(upload.error));
        if (!upload?.providerId) return awaitUpload(candidate, id, file.size);
        providerIds.set(id, upload.providerId);
      }
      if (providerIds.size > 0) candidate.content = replaceMediaIds(candidate.content, providerIds);
      return undefined;
    },
    async save() {
      for (const { media, number, untilMs } of started) {
        await tx.db.run(sql`INSERT INTO uploads VALUES (${media}, ${number}, NULL, NULL, ${untilMs})
          ON CONFLICT (media, number) DO UPDATE SET provider_id = NULL, error = NULL, until = excluded.until`);
      }
      for (const [id, pause] of paused) await pauseCampaign(tx, id, pause);
      await tx.db.run(
        sql`UPDATE media SET used_at = ${tx.nowMs} WHERE id ${inTexts(ids)} AND used_at < ${tx.nowMs - 60_000}`,
      );
    },
  };
};

/** Undefined if the content cannot be read. */
function mediaIdsIn({ content }: Candidate): string[] | undefined {
  try {
    return inspectContent(JSON.parse(content), 'content').mediaIds;
  } catch {
    return undefined;
  }
}
