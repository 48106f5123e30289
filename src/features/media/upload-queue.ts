import PQueue from 'p-queue';
import type { StreamKey } from '../../core/scheduler/parts.js';

const CONCURRENT_UPLOADS = 32;
const CONCURRENT_UPLOADS_PER_TENANT = 4;

/** Runs a few uploads at a time. Of the tenants, and of a tenant's streams, the one that has asked for the fewest is next. */
export class UploadQueue {
  private readonly all = new PQueue({ concurrency: CONCURRENT_UPLOADS });
  private readonly ofTenant = new Map<string, PQueue>();
  private readonly ofStream = new Map<number, PQueue>();

  /** Of one stream's files, the smallest goes first. */
  add({ id, tenant }: StreamKey, size: number, upload: () => Promise<void>): Promise<void> {
    const own = queueIn(this.ofStream, id);
    return own.add(() => this.addOfTenant(tenant, -own.pending, upload), { priority: -size });
  }

  async onIdle(): Promise<void> {
    await Promise.all([...this.ofStream.values()].map((own) => own.onIdle()));
  }

  private addOfTenant(tenant: string, priority: number, upload: () => Promise<void>): Promise<void> {
    const own = queueIn(this.ofTenant, tenant);
    return own.add(() => this.all.add(upload, { priority: -own.pending }), { priority });
  }
}

function queueIn<Key>(queues: Map<Key, PQueue>, key: Key): PQueue {
  const queue =
    queues.get(key) ?? new PQueue({ concurrency: CONCURRENT_UPLOADS_PER_TENANT }).on('idle', () => queues.delete(key));
  queues.set(key, queue);
  return queue;
}
