import { HOUR_MS } from '../core/time.js';
import type { Context } from '../runtime/context.js';
import { Repeater } from '../runtime/repeater.js';
import type { TenantAlert } from './queries/alerts.js';
import type { StreamCause } from './queries/causes.js';

const WRITE_EVERY_MS = 1000;
const PRUNE_EVERY_MS = HOUR_MS;
const CAUSES_AT_ONCE = 500;
const ALERTS_AT_ONCE = 100;
/** While the store is down, the oldest are dropped beyond this many. */
const MAX_UNWRITTEN = 100_000;

/** Takes causes and alerts to the store, behind dispatch. With no work and no change, it writes nothing. */
export class Recorder {
  /** Set it to leave a sign of life with the next write. */
  hasWorked = true;
  private readonly writer = new Repeater(WRITE_EVERY_MS, () => this.write());
  private readonly pruner: Repeater;

  constructor(
    private readonly context: Context,
    private readonly causes: StreamCause[],
    readonly alerts: TenantAlert[],
  ) {
    this.pruner = new Repeater(PRUNE_EVERY_MS, () => context.store.monitor.pruneCauses());
    void this.writer.run();
    void this.pruner.run();
  }

  flush(): Promise<void> {
    return this.causes.length + this.alerts.length > 0 ? this.writer.run() : Promise.resolve();
  }

  async stop(): Promise<void> {
    await this.flush();
    await Promise.all([this.writer.stop(), this.pruner.stop()]);
  }

  private async write(): Promise<boolean> {
    const { monitor } = this.context.store;
    if (this.alerts.length > 0) await storeSome(this.alerts, ALERTS_AT_ONCE, monitor.alert);
    if (this.causes.length > 0 || this.hasWorked) {
      this.hasWorked = false;
      await storeSome(this.causes, CAUSES_AT_ONCE, monitor.recordCauses);
    }
    return this.causes.length + this.alerts.length > 0;
  }
}

/** Items leave the list only once they are stored. */
async function storeSome<Item>(items: Item[], most: number, store: (chunk: Item[]) => Promise<void>): Promise<void> {
  items.splice(0, items.length - MAX_UNWRITTEN);
  const chunk = items.slice(0, most);
  await store(chunk);
  items.splice(0, chunk.length);
}
