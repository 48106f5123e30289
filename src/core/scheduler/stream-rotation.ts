import type { Stream } from './parts.js';
import { Ring } from './ring.js';

/** A campaign has a stream for each time zone, and they share its turn. */
const groupOf = ({ key }: Stream): number => key.campaign || -key.id;

/** A tenant's streams take turns. Its order updates get every second one, however many campaigns it runs. */
export class StreamRotation {
  private readonly utility = new Ring<Ring<Stream>>();
  private readonly others = new Ring<Ring<Stream>>();
  private readonly groups = new Map<number, Ring<Stream>>();
  private tookUtility = false;

  get isEmpty(): boolean {
    return this.groups.size === 0;
  }

  add(stream: Stream): void {
    let group = this.groups.get(groupOf(stream));
    if (!group) {
      group = new Ring();
      this.groups.set(groupOf(stream), group);
      (stream.key.kind === 'utility' ? this.utility : this.others).add(group);
    }
    group.add(stream);
  }

  /** The next stream that has a head. Those without one leave the rotation. */
  take(): Stream | undefined {
    while (!this.isEmpty) {
      this.tookUtility = this.others.size === 0 || (this.utility.size > 0 && !this.tookUtility);
      const ring = this.tookUtility ? this.utility : this.others;
      const group = ring.take() as Ring<Stream>;
      const stream = group.take() as Stream;
      if (group.size > 0) ring.add(group);
      else this.groups.delete(groupOf(stream));
      if (stream.heads.length > 0) return stream;
      stream.place = 'idle';
    }
    return undefined;
  }
}
