import type { StreamKey } from '../../core/scheduler/parts.js';
import type { Reactions } from '../../dispatch/reactions.js';
import { type Context, endpointFor } from '../../runtime/context.js';
import { readReply } from '../../whatsapp/reply.js';
import { uploadedId, uploadForm } from '../../whatsapp/upload.js';
import type { AskProvider } from '../provider/ask.js';
import type { MediaFile } from './queries/files.js';
import { UploadQueue } from './upload-queue.js';

/** It waits for a turn of each stream that has asked, and goes with the first. */
interface Wanted {
  streams: Set<number>;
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
    private readonly serves: (stream: StreamKey) => boolean,
  ) {}

  /** The messages that wait for it ask again from time to time, so a passing failure needs no retry here. */
  async request(stream: StreamKey, file: MediaFile): Promise<void> {
    const key = `${stream.number} ${file.id}`;
    const wanted = this.wanted.get(key) ?? { streams: new Set(), hasBegun: false };
    if (wanted.hasBegun || wanted.streams.has(stream.id)) return;
    wanted.streams.add(stream.id);
    this.wanted.set(key, wanted);
    await this.queues[stream.lane === 'bulk' ? 'bulk' : 'urgent'].add(stream, file.size, async () => {
      if (wanted.hasBegun) return;
      wanted.hasBegun = true;
      await this.upload(stream, file).catch(({ message: cause }: Error) =>
        this.context.log.warn(
          { number: stream.number, media: file.id, cause },
          'an upload failed, and will be repeated',
        ),
      );
      this.wanted.delete(key);
    });
  }

  /** After the Graph client has been closed, which ends the uploads under way. */
  async stop(): Promise<void> {
    await Promise.all(Object.values(this.queues).map((queue) => queue.onIdle()));
  }

  private async upload(stream: StreamKey, file: MediaFile): Promise<void> {
    // Its account may have gone to another node.
    if (!this.serves(stream)) return;
    const { store, clock } = this.context;
    const upload = { media: file.id, number: this.context.settings.numbers.get(stream.number)?.phoneNumberId ?? '' };
    // Bulk's files can wait for minutes, in which their messages may be cancelled and the settings may change.
    if (stream.lane === 'bulk' && !(await store.media.isAwaited(upload))) return;
    const { settings } = this.context;
    const number = settings.numbers.get(stream.number);
    if (number?.phoneNumberId !== upload.number) return;
    const call = { relative: `${number.phoneNumberId}/media`, body: uploadForm(file, this.chunksOf(file)) };
    const { status, body, header } = await this.askProvider(endpointFor(settings, number), call);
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
