import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import PQueue from 'p-queue';
import type { Campaign } from '../../../core/campaign.js';
import { costOf } from '../../../core/message.js';
import { FairlaneError } from '../../../core/refusal.js';
import type { Context } from '../../../runtime/context.js';
import { KeyedQueues } from '../../../runtime/keyed-queues.js';
import type { UploadBody } from '../../../schema/upload.js';
import { inspectUnfilled } from '../plan.js';
import type { FollowUpSource } from '../queries/follow-ups.js';
import type { CampaignRef } from '../queries/records.js';
import type { CampaignFile, FileOptions, RecipientOptions } from '../schemas.js';
import type { Wordings } from '../wording.js';
import { KeptFiles } from './kept-files.js';
import type { ReadingJob, StoreCalls, Tasks, UploadSummary } from './protocol.js';
import { type OpenReaders, openReaders, ReaderPool } from './reader-pool.js';
import { makePrivateFolder, removeFolder, spool } from './spool.js';

/** Each has a thread. A tenant uses one at a time, so another's small file does not wait for its large ones. */
const READ_AT_ONCE = 2;
/** Of a campaign. Any more are only counted. */
const MAX_LEFT_OUT_ROWS = 1_000_000;

export interface Upload {
  /** Without it or a source, the file that is kept for the draft. */
  body: UploadBody | undefined;
  options: Pick<RecipientOptions, 'phoneColumn' | 'countryColumn' | 'country' | 'sheet' | 'encoding'>;
  keep: string[];
  source: (FollowUpSource & { header: string[] }) | undefined;
  wordingsOf(campaign: Campaign): Promise<Wordings>;
  /** Makes it a dry run: the rows go here, and not to the store. */
  divert: StoreCalls['addRows'] | undefined;
}

/** This node's uploads of recipients. Each adds all its rows or none. */
export class Importer {
  /** Here and not in the pool, where a stop could not reach those that wait. */
  private readonly turns = new PQueue({ concurrency: READ_AT_ONCE });
  private readonly byTenant = new KeyedQueues<string>();
  /** A campaign takes one upload at a time, so that each sees the people whom the one before added. */
  private readonly byCampaign = new KeyedQueues<number>();
  private readonly stopping = new AbortController();
  private readonly readers: ReaderPool;
  /** A folder goes only after the reading that may be using it. If that fails, a later upload finds it stale. */
  readonly files = new KeptFiles((id, folder) => this.byCampaign.run(id, () => removeFolder(folder).catch(() => {})));

  constructor(
    private readonly context: Context,
    open: OpenReaders = openReaders,
  ) {
    this.readers = new ReaderPool(() => open(READ_AT_ONCE), this.stopping.signal);
    setMaxListeners(0, this.stopping.signal);
  }

  add(ref: CampaignRef, upload: Upload): Promise<UploadSummary> {
    return this.byCampaign.run(ref.id, () => this.import(ref, upload));
  }

  keepFile({ id, tenant }: Campaign, body: UploadBody): Promise<void> {
    return this.byCampaign.run(id, async () => {
      const fileId = randomUUID();
      this.files.put(id, tenant, await this.receive(body), fileId);
      if (this.stopping.signal.aborted) this.files.drop(id);
      else await this.context.store.campaigns.noteFile({ id, tenant, fileId });
    });
  }

  peek({ id, tenant }: Campaign, options: FileOptions): Promise<CampaignFile> {
    return this.byCampaign.run(id, async () => {
      const campaign = await this.context.store.campaigns.find({ id, tenant });
      const job = { ...this.jobFor(campaign, options, this.files.folderOf(campaign)), content: {} };
      return this.read('peek', campaign, { ...job, timeZoneColumn: undefined }, this.storeCallsFor(campaign));
    });
  }

  /** Deletes what a broken upload left, unless another is under way. */
  async tidy(id: number): Promise<void> {
    if (!this.byCampaign.has(id)) await this.undo(id);
  }

  /** An upload that is under way fails first. */
  async clear(ref: CampaignRef): Promise<void> {
    await this.context.store.campaigns.clear(ref);
    await this.byCampaign.run(ref.id, () => this.undo(ref.id));
  }

  /** Cuts the uploads short. The next start deletes the rows that they had written. */
  async stop(): Promise<void> {
    this.stopping.abort(new FairlaneError('unavailable', 'fairlane is stopping, so the upload added nobody.'));
    this.files.dropAll();
    await this.byCampaign.onIdle();
    await this.readers.close();
  }

  private async import(ref: CampaignRef, upload: Upload): Promise<UploadSummary> {
    const { campaigns } = this.context.store;
    const { body, source, divert } = upload;
    this.stopping.signal.throwIfAborted();
    await this.undo(ref.id);
    const { keep, ...campaign } = await campaigns.openUpload({
      ...ref,
      dryRun: !!divert,
      keep: upload.keep,
      source,
    });
    let received: string | undefined;
    try {
      if (body !== undefined) received = await this.receive(body);
      else if (source) received = await makePrivateFolder();
      const job = this.jobFor(campaign, upload.options, received ?? this.files.folderOf(campaign));
      const wordings = await upload.wordingsOf(campaign);
      const calls = { ...this.storeCallsFor(campaign, source), ...(divert && { addRows: divert }) };
      const reading = await this.read('read', campaign, { ...job, keep, wordings, header: source?.header }, calls);
      const { added, rejected, duplicates } = reading.report;
      const result = { templates: reading.templates, keep, added, rejected, duplicates };
      if (!divert) await campaigns.completeUpload({ ...ref, afterId: campaign.importing?.afterId, ...result });
      return reading;
    } catch (error) {
      // If the store is down, this is done before the campaign's next upload or its start.
      await this.undo(ref.id).catch(() => {});
      throw error;
    } finally {
      if (received) await removeFolder(received);
    }
  }

  /** Returns the folder that holds it. */
  private async receive(body: UploadBody): Promise<string> {
    const folder = await makePrivateFolder();
    try {
      await spool(body, fileIn(folder), this.stopping.signal);
      return folder;
    } catch (error) {
      await removeFolder(folder);
      throw error;
    }
  }

  private read<Task extends keyof Tasks>(task: Task, { tenant }: Campaign, job: ReadingJob, calls: StoreCalls) {
    return this.byTenant.run(tenant, () => this.turns.add(() => this.readers.run(task, job, calls)));
  }

  private async undo(id: number): Promise<void> {
    const { campaigns } = this.context.store;
    if (!(await campaigns.abandonUpload(id))) return;
    while (!this.stopping.signal.aborted && (await campaigns.discardUpload(id)));
  }

  private jobFor(campaign: Campaign, options: Upload['options'], folder: string): ReadingJob {
    const { tenant, content, defaults, sendWindow, leftOut } = campaign;
    return {
      ...options,
      country: options.country ?? this.context.settings.tenants.get(tenant)?.defaultCountry,
      timeZoneColumn: sendWindow?.timeZoneColumn,
      content,
      defaults,
      wordings: [],
      leftOutRoom: MAX_LEFT_OUT_ROWS - (leftOut ? leftOut.rejected + leftOut.duplicate : 0),
      path: fileIn(folder),
      scratchDir: folder,
    };
  }

  private storeCallsFor(
    { id, tenant, number, content, rowsAfterId, importing }: Campaign,
    source?: FollowUpSource,
  ): StoreCalls {
    const { campaigns } = this.context.store;
    const cost = costOf(inspectUnfilled(content).workClass);
    return {
      addRows: (rows) => campaigns.addRows({ id, tenant, afterId: importing?.afterId, rows, cost }),
      contacts: (afterId = rowsAfterId) => campaigns.contacts({ id, tenant, afterId }),
      audience: (afterId) => campaigns.audience({ ...(source as FollowUpSource), tenant, afterId }),
      mainContacts: (contacts) => campaigns.mainContacts({ tenant, number, contacts }),
    };
  }
}

function fileIn(folder: string): string {
  return join(folder, 'upload');
}
