import type { Stream } from './parts.js';
import { Ring } from './ring.js';

/** A tenant's streams take turns. Its order updates get every second one, however many campaigns it runs. */
export class StreamRotation {
  private readonly utility = new Ring<Stream>();
  private readonly others = new Ring<Stream>();
  private tookUtility = false;

  get size(): number {
    return this.utility.size + this.others.size;
  }

  add(stream: Stream): void {
    (stream.key.kind === 'utility' ? this.utility : this.others).add(stream);
  }

  /** The next stream that has a head. Those without one leave the rotation. */
  take(): Stream | undefined {
    while (this.size > 0) {
      this.tookUtility = this.others.size === 0 || (this.utility.size > 0 && !this.tookUtility);
      const stream = (this.tookUtility ? this.utility : this.others).take() as Stream;
      if (stream.heads.length > 0) return stream;
      stream.place = 'idle';
    }
    return undefined;
  }
}
