import type { Verdict } from '../../../core/admission/verdict.js';
import type { Campaign, CampaignPause } from '../../../core/campaign.js';
import { changed, costOf, INVALID_MESSAGE } from '../../../core/message.js';
import type { ProviderError } from '../../../core/outcome.js';
import { HOUR_MS, MINUTE_MS } from '../../../core/time.js';
import type { Candidate, Gate, OpenGate } from '../../../dispatch/queries/admission/gate.js';
import { logFault } from '../../../dispatch/queries/faulty-messages.js';
import { inTexts, sql } from '../../../store/sql.js';
import type { Transaction } from '../../../store/transaction.js';
import { inspectContent, replaceMediaIds } from '../../../whatsapp/content.js';
import { pauseCampaign } from '../../campaigns/queries/records.js';
import { type MediaFile, selectMedia } from './files.js';
import { requestUpload, selectUploads, startUploads, type Upload, uploadKey } from './uploads.js';

/** An upload that is still under way after this long is begun afresh. */
const UNDER_WAY_MS = HOUR_MS;

/** The upload wakes those who wait for it. This is for when it fails, or the node that ran it dies. */
const ASK_AGAIN_MS = 5000;

/** Puts the provider's ids in place of ours. A message whose file the provider lacks waits, in no slot, for the upload. */
export const attachments: OpenGate = async (tx, candidates) => {
  const named = candidates.filter(({ content }) => content.includes('"med_'));
  if (named.length === 0) return undefined;
  const needs = new Map(named.map((each) => [each, mediaIdsIn(each)]));
  const ids = [...new Set([...needs.values()].flatMap((each) => each ?? []))];
  const files = await selectMedia(tx, ids);
  return new AttachmentGate(tx, needs, files, await selectUploads(tx, [...files.keys()]));
};

class AttachmentGate implements Gate {
  private readonly started: Upload[] = [];
  private readonly paused = new Map<number, CampaignPause>();

  constructor(
    private readonly tx: Transaction,
    private readonly needs: Map<Candidate, string[] | undefined>,
    private readonly files: Map<string, MediaFile>,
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
      const upload = this.uploads.get(uploadKey(id, candidate.number.phoneNumberId));
      if (upload?.error) return this.refuse(candidate, id, 'media_refused', JSON.parse(upload.error));
      if (!upload?.providerId) return this.awaitUpload(candidate, file, upload);
      providerIds.set(id, upload.providerId);
    }
    if (providerIds.size > 0) candidate.content = replaceMediaIds(candidate.content, providerIds);
    return undefined;
  }

  async save(): Promise<void> {
    const { db, nowMs } = this.tx;
    await startUploads(this.tx, this.started);
    for (const [id, pause] of this.paused) await pauseCampaign(this.tx, id, pause);
    await db.run(sql`UPDATE media SET used_at = ${nowMs}
      WHERE id ${inTexts([...this.files.keys()])} AND used_at < ${nowMs - MINUTE_MS}`);
  }

  private refuse({ campaign }: Candidate, id: string, cause: string, error: ProviderError): Verdict {
    if (!campaign || !isInEveryRow(campaign, id)) return { kind: 'fail', reason: cause };
    this.paused.set(campaign.id, { cause, ...error });
    return { kind: 'block', block: { reason: 'paused' } };
  }

  private awaitUpload(candidate: Candidate, file: MediaFile, underWay: Upload | undefined): Verdict {
    const { tx } = this;
    requestUpload(tx, file, candidate);
    const untilMs = tx.nowMs + askAgainMs(candidate, underWay, tx.nowMs);
    const { campaign, message } = candidate;
    if (!underWay) this.start(candidate, file);
    else if (campaign && message.reason !== 'upload' && isInEveryRow(campaign, file.id))
      return { kind: 'block', block: { reason: 'upload', untilMs } };
    return { kind: 'postpone', reason: 'upload', untilMs };
  }

  private start(candidate: Candidate, { id: media, size }: MediaFile): void {
    const number = candidate.number.phoneNumberId;
    const upload = { media, number, providerId: null, error: null, untilMs: this.tx.nowMs + UNDER_WAY_MS };
    this.uploads.set(uploadKey(media, number), upload);
    this.started.push(upload);
    // The message that causes the upload pays for it in the rotation.
    candidate.message = changed(candidate.message, { cost: costOf('upload', size) });
  }
}

/** A file that the campaign itself names holds up or fails every row. One from a column concerns only its own. */
function isInEveryRow({ content }: Campaign, id: string): boolean {
  return JSON.stringify(content).includes(JSON.stringify(id));
}

/** Bulk that has asked before asks less and less often, since thousands of files may be waiting for their turn. */
function askAgainMs({ message, stream }: Candidate, underWay: Upload | undefined, nowMs: number): number {
  if (!underWay || stream.lane !== 'bulk' || message.reason !== 'upload') return ASK_AGAIN_MS;
  const waitedMs = nowMs - Math.max(message.sendAtMs, underWay.untilMs - UNDER_WAY_MS);
  return Math.max(ASK_AGAIN_MS, Math.min(MINUTE_MS, waitedMs / 4));
}

/** Undefined if the content cannot be read. */
function mediaIdsIn({ content }: Candidate): string[] | undefined {
  try {
    return inspectContent(JSON.parse(content), 'content').mediaIds;
  } catch {
    return undefined;
  }
}
