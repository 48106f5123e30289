import type { Verdict } from '../../../core/admission/verdict.js';
import type { CampaignPause } from '../../../core/campaign.js';
import { changed, costOf, INVALID_MESSAGE } from '../../../core/message.js';
import type { ProviderError } from '../../../core/outcome.js';
import { HOUR_MS, MINUTE_MS } from '../../../core/time.js';
import type { Candidate, OpenGate } from '../../../dispatch/queries/admission/gate.js';
import { type Gate, waitFor } from '../../../dispatch/queries/admission/gate.js';
import { logFault } from '../../../dispatch/queries/faulty-messages.js';
import { inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { inspectContent, replaceMediaIds } from '../../../whatsapp/content.js';
import { pauseCampaign } from '../../campaigns/queries/records.js';
import { type MediaFile, selectMedia } from './files.js';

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
  const known = await tx.db.all<Upload>(sql`SELECT media, number, provider_id AS "providerId", error, until AS "untilMs"
    FROM uploads WHERE media ${inTexts([...files.keys()])} AND until > ${tx.nowMs}`);
  return new AttachmentGate(tx, needs, files, new Map(known.map((each) => [`${each.media} ${each.number}`, each])));
};

class AttachmentGate implements Gate {
  private readonly started: Upload[] = [];
  private readonly paused = new Map<number, CampaignPause>();

  constructor(
    private readonly tx: Transaction,
    private readonly needs: Map<Candidate, string[] | undefined>,
    private readonly files: Map<string, MediaFile>,
    /** By file and number. */
    private readonly uploads: Map<string, Upload>,
  ) {}

  check(candidate: Candidate): Verdict | undefined {
    if (!this.needs.has(candidate)) return undefined;
    const needed = this.needs.get(candidate);
    if (!needed) {
      logFault(this.tx, candidate.message.id, 'its content is not valid');
      return { kind: 'fail', reason: INVALID_MESSAGE };
    }
    const providerIds = new Map<string, string>();
    for (const id of needed) {
      const file = this.files.get(id);
      if (file?.tenant !== candidate.stream.tenant)
        return this.refuse(candidate, id, 'media_missing', { code: null, message: `There is no attachment ${id}.` });
      const upload = this.uploads.get(`${id} ${candidate.number.name}`);
      if (upload?.error) return this.refuse(candidate, id, 'media_refused', JSON.parse(upload.error));
      if (!upload?.providerId) return this.awaitUpload(candidate, file);
      providerIds.set(id, upload.providerId);
    }
    if (providerIds.size > 0) candidate.content = replaceMediaIds(candidate.content, providerIds);
    return undefined;
  }

  async save(): Promise<void> {
    const { db, nowMs } = this.tx;
    for (const { media, number, untilMs } of this.started) {
      await db.run(sql`INSERT INTO uploads VALUES (${media}, ${number}, NULL, NULL, ${untilMs})
        ON CONFLICT (media, number) DO UPDATE SET provider_id = NULL, error = NULL, until = excluded.until`);
    }
    for (const [id, pause] of this.paused) await pauseCampaign(this.tx, id, pause);
    await db.run(sql`UPDATE media SET used_at = ${nowMs}
      WHERE id ${inTexts([...this.files.keys()])} AND used_at < ${nowMs - MINUTE_MS}`);
  }

  /** A file that the campaign itself names would fail every row. One from a column fails only its own. */
  private refuse({ campaign }: Candidate, id: string, cause: string, error: ProviderError): Verdict {
    if (!campaign || !JSON.stringify(campaign.content).includes(JSON.stringify(id)))
      return { kind: 'fail', reason: cause };
    this.paused.set(campaign.id, { cause, ...error });
    return { kind: 'block', block: { reason: 'paused' } };
  }

  private awaitUpload(candidate: Candidate, { id: media, size }: MediaFile): Verdict {
    const { tx, uploads } = this;
    const number = candidate.number.name;
    const untilMs = tx.nowMs + ASK_AGAIN_MS;
    tx.announce({ kind: 'upload', number, media });
    if (uploads.has(`${media} ${number}`)) return waitFor(candidate, 'upload', untilMs);

    const upload = { media, number, providerId: null, error: null, untilMs: tx.nowMs + HOUR_MS };
    uploads.set(`${media} ${number}`, upload);
    this.started.push(upload);
    // The message that causes the upload pays for it in the rotation.
    candidate.message = changed(candidate.message, { cost: costOf('upload', size) });
    return { kind: 'postpone', reason: 'upload', untilMs };
  }
}

/** Undefined if the content cannot be read. */
function mediaIdsIn({ content }: Candidate): string[] | undefined {
  try {
    return inspectContent(JSON.parse(content), 'content').mediaIds;
  } catch {
    return undefined;
  }
}
