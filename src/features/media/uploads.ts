import PQueue from 'p-queue';
import type { NumberSettings } from '../../core/settings.js';
import type { Reactions } from '../../dispatch/reactions.js';
import { type Context, endpointFor } from '../../runtime/context.js';
import type { GraphClient } from '../../transport/graph-client.js';
import { readReply } from '../../whatsapp/reply.js';
import { uploadedId, uploadForm } from '../../whatsapp/upload.js';

const CONCURRENT_UPLOADS = 8;

/** Gives attachments to the provider, once for each number. An upload holds no slot, and failing risks no duplicate. */
export class Uploads {
  private readonly queue = new PQueue({ concurrency: CONCURRENT_UPLOADS });
  private readonly underWay = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly graph: GraphClient,
    private readonly reactions: Reactions,
  ) {}

  /** The messages that wait for it ask again every few seconds, so a passing failure needs no retry here. */
  async request(numberName: string, media: string): Promise<void> {
    const key = `${numberName} ${media}`;
    const number = this.context.settings.numbers.get(numberName);
    if (!number || this.underWay.has(key)) return;
    this.underWay.add(key);
    try {
      const file = await this.context.store.media.describe(media);
      // Smallest first, so that a reply's picture does not wait behind large documents.
      if (file) await this.queue.add(() => this.upload(number, file), { priority: -file.size });
    } catch (error) {
      this.context.log.warn(
        { number: numberName, media, cause: (error as Error).message },
        'an upload failed, and will be repeated',
      );
    } finally {
      this.underWay.delete(key);
    }
  }

  /** After the Graph client has been closed, which ends the uploads under way. */
  stop(): Promise<void> {
    return this.queue.onIdle();
  }

  private async upload(number: NumberSettings, file: Parameters<typeof uploadForm>[0]): Promise<void> {
    const { settings, store, clock } = this.context;
    const call = { relative: `${number.phoneNumberId}/media`, body: uploadForm(file, this.chunksOf(file.id)) };
    const { status, body, header } = await this.graph.call(endpointFor(settings, number), call);
    const upload = { media: file.id, number: number.name };
    const providerId = status === 200 ? uploadedId(body) : undefined;
    if (providerId) return store.media.uploaded({ ...upload, providerId });

    const outcome = readReply(status, body, header, '');
    if (outcome.kind === 'rejected') return store.media.uploaded({ ...upload, error: outcome.error });
    if (outcome.kind === 'held' || outcome.kind === 'throttled')
      this.reactions.toTrouble(number, outcome, clock.elapsedMs(), false);
    throw new Error(`the provider answered ${status}`);
  }

  private async *chunksOf(id: string): AsyncIterable<Uint8Array> {
    for (let seq = 0; ; seq++) {
      const bytes = await this.context.store.media.chunk({ id, seq });
      if (!bytes) return;
      yield bytes;
    }
  }
}
