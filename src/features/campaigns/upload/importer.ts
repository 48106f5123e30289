import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import PQueue from 'p-queue';
import type { Campaign } from '../../../core/campaign.js';
import { costOf } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import type { Context } from '../../../runtime/context.js';
import type { UploadBody } from '../../../schema/upload.js';
import { inspectUnfilled } from '../plan.js';
import type { CampaignRef } from '../queries/rows.js';
import type { RecipientOptions } from '../schemas.js';
import type { Errands, Reading, ReadingJob } from './protocol.js';
import { spool, withPrivateFolder } from './spool.js';
import { readInThread } from './thread.js';

/** Each has a thread. With two, a small file does not wait for a large one. */
const READ_AT_ONCE = 2;

/** This node's uploads of recipients. Each adds all its rows or none. */
export class Importer {
  private readonly readers = new PQueue({ concurrency: READ_AT_ONCE });
  /** A campaign takes one upload at a time, so that each sees the people whom the one before added. */
  private readonly lines = new Map<number, PQueue>();
  private readonly stopping = new AbortController();

  constructor(private readonly context: Context) {
    setMaxListeners(0, this.stopping.signal);
  }

  add(ref: CampaignRef, body: UploadBody, options: RecipientOptions): Promise<Reading> {
    let line = this.lines.get(ref.id);
    if (!line) {
      line = new PQueue({ concurrency: 1 }).on('idle', () => this.lines.delete(ref.id));
      this.lines.set(ref.id, line);
    }
    return line.add(() => this.import(ref, body, options));
  }

  /** Clears away what a broken upload left, unless another is under way. */
  async tidy(id: number): Promise<void> {
    if (!this.lines.has(id)) await this.undo(id);
  }

  /** Cuts the uploads short. The next start deletes the rows that they had written. */
  async stop(): Promise<void> {
    this.stopping.abort(new FairlaneError('unavailable', 'fairlane is stopping, so the upload added nobody.'));
    await Promise.all([...this.lines.values()].map((line) => line.onIdle()));
  }

  private async import(ref: CampaignRef, body: UploadBody, options: RecipientOptions): Promise<Reading> {
    const { campaigns } = this.context.store;
    const { signal } = this.stopping;
    const dryRun = options.dryRun ?? false;
    signal.throwIfAborted();
    await this.undo(ref.id);
    const campaign = await campaigns.openUpload({ ...ref, dryRun });
    try {
      const reading = await withPrivateFolder(async (folder) => {
        const job = this.jobFor(campaign, options, folder);
        await spool(body, job.path, signal);
        return this.readers.add(() => readInThread(job, this.errandsFor(campaign), signal));
      });
      if (!dryRun) await campaigns.completeUpload({ ...ref, templates: reading.templates });
      return reading;
    } catch (error) {
      // If the store is down, this is done before the campaign's next upload or its start.
      await this.undo(ref.id).catch(() => {});
      throw error;
    }
  }

  private async undo(id: number): Promise<void> {
    const { campaigns } = this.context.store;
    if (!(await campaigns.abandonUpload(id))) return;
    while (!this.stopping.signal.aborted && (await campaigns.discardUpload(id)));
  }

  private jobFor({ tenant, content, sendWindow }: Campaign, options: RecipientOptions, folder: string): ReadingJob {
    return {
      ...options,
      dryRun: options.dryRun ?? false,
      country: options.country ?? this.context.settings.tenants.get(tenant)?.defaultCountry,
      timeZoneColumn: sendWindow?.timeZoneColumn,
      content,
      path: join(folder, 'upload'),
      scratchDir: folder,
    };
  }

  private errandsFor({ id, tenant, number, content, rowsAfterId }: Campaign): Errands {
    const { campaigns } = this.context.store;
    const cost = costOf(inspectUnfilled(content).workClass);
    return {
      addRows: (rows) => campaigns.addRows({ id, tenant, rows, cost }),
      contacts: (afterId = rowsAfterId) => campaigns.contacts({ id, tenant, afterId }),
      mainContacts: (contacts) => campaigns.mainContacts({ number, contacts }),
    };
  }
}
