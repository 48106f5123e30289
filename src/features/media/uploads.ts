import PQueue from 'p-queue';
import type { NumberSettings } from '../../core/settings.js';
import type { Reactions } from '../../dispatch/reactions.js';
import { type Context, endpointFor } from '../../runtime/context.js';
import { readReply } from '../../whatsapp/reply.js';
import { uploadedId, uploadForm } from '../../whatsapp/upload.js';
import type { AskProvider } from '../provider/ask.js';
import type { MediaFile } from './queries/files.js';

const CONCURRENT_UPLOADS = 32;
const CONCURRENT_UPLOADS_PER_TENANT = 4;

/** Gives attachments to the provider, once for each number. An upload holds no slot, and failing risks no duplicate. */
export class Uploads {
  private readonly queue = new PQueue({ concurrency: CONCURRENT_UPLOADS });
  private readonly queueOfTenant = new Map<string, PQueue>();
  private readonly underWay = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly askProvider: AskProvider,
    private readonly reactions: Reactions,
  ) {}

  /** The messages that wait for it ask again from time to time, so a passing failure needs no retry here. */
  async request(numberName: string, file: MediaFile): Promise<void> {
    const key = `${numberName} ${file.id}`;
    const number = this.context.settings.numbers.get(numberName);
    if (!number || this.underWay.has(key)) return;
    this.underWay.add(key);
    try {
      await this.inTurn(file, () => this.upload(number, file));
    } catch (error) {
      this.context.log.warn(
        { number: numberName, media: file.id, cause: (error as Error).message },
        'an upload failed, and will be repeated',
      );
    } finally {
      this.underWay.delete(key);
    }
  }

  /** After the Graph client has been closed, which ends the uploads under way. */
  async stop(): Promise<void> {
    await Promise.all([...this.queueOfTenant.values()].map((own) => own.onIdle()));
  }

  /** Of a tenant's files the smallest goes first, so that a reply's picture does not wait behind large documents. */
  private inTurn({ tenant, size }: MediaFile, upload: () => Promise<void>): Promise<void> {
    const own = this.queueOfTenant.get(tenant) ?? new PQueue({ concurrency: CONCURRENT_UPLOADS_PER_TENANT });
    if (!this.queueOfTenant.has(tenant)) {
      this.queueOfTenant.set(tenant, own);
      own.once('idle', () => this.queueOfTenant.delete(tenant));
    }
    // Between tenants, the one with the fewest under way is next.
    return own.add(() => this.queue.add(upload, { priority: -own.pending }), { priority: -size });
  }

  private async upload(number: NumberSettings, file: MediaFile): Promise<void> {
    const { settings, store, clock } = this.context;
    const call = { relative: `${number.phoneNumberId}/media`, body: uploadForm(file, this.chunksOf(file)) };
    const { status, body, header } = await this.askProvider(endpointFor(settings, number), call);
    const upload = { media: file.id, number: number.name };
    const providerId = status === 200 ? uploadedId(body) : undefined;
    if (providerId) return store.media.uploaded({ ...upload, providerId });

    const outcome = readReply(status, body, header, '');
    if (outcome.kind === 'rejected') return store.media.uploaded({ ...upload, error: outcome.error });
    if (outcome.kind === 'held' || outcome.kind === 'throttled')
      this.reactions.toTrouble(number, outcome, clock.elapsedMs(), false);
    throw new Error(`the provider answered ${status}`);
  }

  private async *chunksOf({ id, tenant, size }: MediaFile): AsyncIterable<Uint8Array> {
    for (let seq = 0, left = size; left > 0; seq++) {
      const bytes = await this.context.store.media.chunk({ id, tenant, seq });
      if (!bytes) throw new Error('the file was deleted');
      left -= bytes.length;
      yield bytes;
    }
  }
}
