import PQueue from 'p-queue';
import type { MediaFile } from './queries/files.js';

const CONCURRENT_UPLOADS = 32;
const CONCURRENT_UPLOADS_PER_TENANT = 4;

/** Runs a few uploads at a time. The tenant with the fewest under way is next, with its smallest file. */
export class UploadQueue {
  private readonly queue = new PQueue({ concurrency: CONCURRENT_UPLOADS });
  private readonly queueOfTenant = new Map<string, PQueue>();

  add({ tenant, size }: MediaFile, upload: () => Promise<void>): Promise<void> {
    const own = this.queueOfTenant.get(tenant) ?? new PQueue({ concurrency: CONCURRENT_UPLOADS_PER_TENANT });
    if (!this.queueOfTenant.has(tenant)) {
      this.queueOfTenant.set(tenant, own);
      own.once('idle', () => this.queueOfTenant.delete(tenant));
    }
    return own.add(() => this.queue.add(upload, { priority: -own.pending }), { priority: -size });
  }

  async onIdle(): Promise<void> {
    await Promise.all([...this.queueOfTenant.values()].map((own) => own.onIdle()));
  }
}
