import { pushTo } from '../../core/collections.js';
import type { Message } from '../../core/message.js';

/**
 * The urgent messages that one transaction has queued, which may begin their attempts in the same commit.
 * Where they are all that their stream has, neither they nor the stream need be read.
 */
export class UrgentArrivals {
  /** Not yet in `queue` and `free_form`, where one that begins in this commit never needs to be. */
  readonly unlisted = new Map<number, Message>();
  private readonly byStream = new Map<number, Message[]>();
  private readonly hasOthers = new Set<number>();

  get streams(): number[] {
    return [...this.byStream.keys()];
  }

  add(message: Message): void {
    pushTo(this.byStream, message.stream, message);
    this.unlisted.set(message.id, message);
  }

  /** The stream has, or may have, something queued that is not as it was added here. */
  mustRead(stream: number): void {
    this.hasOthers.add(stream);
  }

  /** In order of id. Undefined if only a read can tell. */
  allQueuedIn(stream: number): Message[] | undefined {
    return this.hasOthers.has(stream) ? undefined : this.byStream.get(stream);
  }

  /** In order of id. Undefined unless every one of them is known. */
  withIds(ids: number[]): Message[] | undefined {
    if (this.byStream.size === 0) return undefined;
    const wanted = new Set(ids);
    const known = this.streams.flatMap((stream) => this.allQueuedIn(stream) ?? []);
    const found = known.filter(({ id }) => wanted.has(id));
    return found.length === wanted.size ? found.sort((a, b) => a.id - b.id) : undefined;
  }
}
