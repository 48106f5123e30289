import type { IncomingMessage, ServerResponse } from 'node:http';

const MIB = 1024 * 1024;
/** A smaller body takes less memory than its connection. */
const SMALL_BYTES = 32 * 1024;
/** One of the largest bodies. */
const BYTES_PER_OWNER = 16 * MIB;
const BYTES_IN_ALL = 48 * MIB;
/** A body that has room, and has not arrived by then, is cut off, so that the room comes free. */
const ARRIVAL_MS = 60_000;

interface Waiter {
  bytes: number;
  go(): void;
}

/** Bounds the bodies that are held in memory. One that has no room yet is left unread, and owners take turns. */
export class BodyMemory {
  private readonly owners = new Map<string | undefined, { held: number; waiting: Waiter[] }>();
  private held = 0;

  /** Calls `read` once there is room. The room is held until the answer has been sent. */
  admit(
    name: string | undefined,
    request: IncomingMessage,
    response: ServerResponse,
    limitBytes: number,
    read: () => void,
  ): void {
    const declared =
      'transfer-encoding' in request.headers ? limitBytes : Number(request.headers['content-length'] ?? 0);
    // One that is over its limit is refused unread.
    if (declared <= SMALL_BYTES || declared > limitBytes) return void read();

    const owner = this.owners.get(name) ?? { held: 0, waiting: [] };
    this.owners.set(name, owner);
    let cutOff: NodeJS.Timeout | undefined;
    const waiter = {
      bytes: declared,
      go() {
        cutOff = setTimeout(() => request.complete || request.destroy(), ARRIVAL_MS);
        read();
      },
    };
    owner.waiting.push(waiter);
    response.once('close', () => {
      clearTimeout(cutOff);
      if (cutOff) this.hold(owner, -declared);
      else owner.waiting.splice(owner.waiting.indexOf(waiter), 1);
      if (owner.held === 0 && owner.waiting.length === 0) this.owners.delete(name);
      this.admitWaiting();
    });
    this.admitWaiting();
  }

  private admitWaiting(): void {
    for (const [name, owner] of this.owners) {
      const [next] = owner.waiting;
      if (!next || owner.held + next.bytes > BYTES_PER_OWNER) continue;
      // Others' large bodies never keep an owner's first ordinary one waiting.
      if (this.held + next.bytes > BYTES_IN_ALL && (owner.held > 0 || next.bytes > MIB)) continue;
      owner.waiting.shift();
      this.hold(owner, next.bytes);
      // To the back of the rotation, where this loop meets it again.
      this.owners.delete(name);
      this.owners.set(name, owner);
      next.go();
    }
  }

  private hold(owner: { held: number }, bytes: number): void {
    owner.held += bytes;
    this.held += bytes;
  }
}
