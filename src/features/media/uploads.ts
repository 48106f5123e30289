import type { NumberSettings } from '../../core/settings.js';
import type { Reactions } from '../../dispatch/reactions.js';
import { type Context, endpointFor } from '../../runtime/context.js';
import { readReply } from '../../whatsapp/reply.js';
import { uploadedId, uploadForm } from '../../whatsapp/upload.js';
import type { AskProvider } from '../provider/ask.js';
import type { MediaFile } from './queries/files.js';
import { UploadQueue } from './upload-queue.js';

interface Wanted {
  isUrgent: boolean;
  hasBegun: boolean;
}

/** Gives attachments to the provider, once for each number. An upload holds no slot, and failing risks no duplicate. */
export class Uploads {
  /** Apart, so that a reply's picture does not wait for a campaign's invoices. */
  private readonly queues = { urgent: new UploadQueue(), bulk: new UploadQueue() };
  private readonly wanted = new Map<string, Wanted>();

  constructor(
    private readonly context: Context,
    private readonly askProvider: AskProvider,
    private readonly reactions: Reactions,
  ) {}

  /** The messages that wait for it ask again from time to time, so a passing failure needs no retry here. */
  async request(numberName: string, file: MediaFile, isUrgent: boolean): Promise<void> {
    const key = `${numberName} ${file.id}`;
    const number = this.context.settings.numbers.get(numberName);
    const earlier = this.wanted.get(key);
    if (!number || (earlier && (earlier.hasBegun || earlier.isUrgent || !isUrgent))) return;
    const wanted = { isUrgent, hasBegun: false };
    this.wanted.set(key, wanted);
    await this.queues[isUrgent ? 'urgent' : 'bulk'].add(file, async () => {
      // An urgent message has asked for it since.
      if (this.wanted.get(key) !== wanted) return;
      wanted.hasBegun = true;
      await this.upload(number, file).catch(({ message: cause }: Error) =>
        this.context.log.warn({ number: numberName, media: file.id, cause }, 'an upload failed, and will be repeated'),
      );
      this.wanted.delete(key);
    });
  }

  /** After the Graph client has been closed, which ends the uploads under way. */
  async stop(): Promise<void> {
    await Promise.all(Object.values(this.queues).map((queue) => queue.onIdle()));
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
