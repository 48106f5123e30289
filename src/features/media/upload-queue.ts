import PQueue from 'p-queue';
import type { StreamKey } from '../../core/scheduler/parts.js';
import { KeyedQueues } from '../../runtime/keyed-queues.js';

const CONCURRENT_UPLOADS = 32;
const CONCURRENT_UPLOADS_PER_TENANT = 4;

/** Runs a few uploads at a time. Of the tenants, and of a tenant's streams, the one that has asked for the fewest is next. */
export class UploadQueue {
  private readonly all = new PQueue({ concurrency: CONCURRENT_UPLOADS });
  private readonly ofTenant = new KeyedQueues<string>(CONCURRENT_UPLOADS_PER_TENANT);
  private readonly ofStream = new KeyedQueues<number>(CONCURRENT_UPLOADS_PER_TENANT);

  /** Of one stream's files, the smallest goes first. */
  add({ id, tenant }: StreamKey, size: number, upload: () => Promise<void>): Promise<void> {
    const amongTenants = ({ pending }: PQueue): Promise<void> => this.all.add(upload, { priority: -pending });
    const amongStreams = ({ pending }: PQueue): Promise<void> => this.ofTenant.run(tenant, amongTenants, -pending);
    return this.ofStream.run(id, amongStreams, -size);
  }

  onIdle(): Promise<void> {
    return this.ofStream.onIdle();
  }
}
