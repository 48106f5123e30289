import { randomBytes } from 'node:crypto';
import PQueue from 'p-queue';
import { hasDailyLimit } from '../core/admission/limits.js';
import type { Settings } from '../core/settings.js';
import { applyChange, changeBetween, type EntryChanges, type SettingsChange } from '../core/settings-change.js';
import { Dispatcher } from '../dispatch/dispatcher.js';
import { Ownership } from '../dispatch/ownership.js';
import type { OpenReaders } from '../features/campaigns/upload/reader-pool.js';
import { EventDelivery } from '../features/events/delivery.js';
import { Uploads } from '../features/media/uploads.js';
import { retentionChores } from '../features/privacy/retention.js';
import type { AskProvider } from '../features/provider/ask.js';
import { ProviderCopy } from '../features/provider/copy.js';
import { Directory } from '../features/tenants/directory.js';
import { Clock } from '../runtime/clock.js';
import { type Context, endpointFor, type Log } from '../runtime/context.js';
import { Repeater } from '../runtime/repeater.js';
import { StoreClient } from '../store/client.js';
import type { Notice } from '../store/notices.js';
import type { ConnectStore } from '../store/protocol.js';
import type { InboxFile } from '../store/sqlite/inbox-files.js';
import { connectToThread } from '../store/thread.js';
import { GraphClient } from '../transport/graph-client.js';
import { openPool } from '../transport/pool.js';
import type { OpenTransport } from '../transport/transport.js';
import type { Store } from './queries/store.js';

const SWEEP_EVERY_MS = 1000;
/** Notices between nodes can be lost. */
const DIRECTORY_POLL_MS = 500;
const HEALTH_CHECK_TIMEOUT_MS = 5000;

/** Where an engine meets the world. A simulation replaces these. */
export interface Wiring {
  connectStore: ConnectStore;
  openTransport: OpenTransport;
  /** Answers uploads, and the look-ups of numbers and templates. */
  askProvider?: AskProvider;
  openReaders?: OpenReaders;
  inboxFile?: (path: string) => InboxFile;
  healthCheck?: (number: string) => Promise<boolean>;
}

const REAL_WIRING: Wiring = { connectStore: connectToThread, openTransport: openPool };

/** One running node: the store, the dispatcher, and the chores around them. */
export class Engine implements Context {
  readonly node = randomBytes(6).toString('hex');
  readonly clock = new Clock();
  readonly graph = new GraphClient();
  readonly client: StoreClient<Store>;
  readonly store: Store;
  readonly dispatcher: Dispatcher;
  readonly directory: Directory;
  readonly provider: ProviderCopy;
  readonly delivery = new EventDelivery(this);
  private ownership: Ownership | undefined;
  private readonly uploads: Uploads;
  private readonly chores: Repeater[];
  private readonly retention = retentionChores(this);
  private readonly directoryPoll = new Repeater(DIRECTORY_POLL_MS, () => this.pollDirectory());
  /** The settings that the store's thread is known to have. */
  private inStore: Settings | undefined;
  private readonly configuring = new PQueue({ concurrency: 1 });

  private constructor(
    public settings: Settings,
    readonly log: Log,
    wiring: Wiring,
  ) {
    this.client = new StoreClient(wiring.connectStore, { location: settings.store, node: this.node }, () =>
      this.clock.nowMs(),
    );
    this.store = this.client.store;
    this.dispatcher = new Dispatcher(
      this,
      wiring.openTransport,
      wiring.healthCheck ?? ((number) => this.healthCheck(number)),
    );
    this.dispatcher.configure(changeBetween(undefined, settings));
    const askProvider: AskProvider = wiring.askProvider ?? ((...call) => this.graph.call(...call));
    this.uploads = new Uploads(this, askProvider, this.dispatcher.reactions, (key) => this.dispatcher.serves(key));
    this.directory = new Directory(this);
    this.provider = new ProviderCopy(this, askProvider);
    this.chores = [
      this.directoryPoll,
      ...this.retention,
      new Repeater(SWEEP_EVERY_MS, () => this.store.upkeep.sweep()),
      new Repeater(SWEEP_EVERY_MS, () => this.dispatcher.holds.catchUp().then(() => false)),
    ];
    this.client.on('queueHeads', (queueHeads) => this.dispatcher.takeHeads(queueHeads));
    this.client.on('notice', (notice) => this.hear(notice));
  }

  static async start(settings: Settings, log: Log, wiring: Partial<Wiring> = {}): Promise<Engine> {
    const engine = new Engine(settings, log, { ...REAL_WIRING, ...wiring });
    const opened = await Promise.allSettled([engine.client.open(), engine.dispatcher.transport.ready()]);
    try {
      for (const result of opened) if (result.status === 'rejected') throw result.reason;
      engine.clock.notBefore(await engine.store.node.latestTime());
      engine.ownership = new Ownership(engine, engine.dispatcher, engine.client.shared);
      await engine.provider.load();
      await engine.directory.start();
    } catch (error) {
      await engine.stop();
      throw error;
    }
    for (const chore of engine.chores) void chore.run();
    engine.delivery.start();
    engine.provider.start();
    return engine;
  }

  /** Changes are made one at a time, each from the settings that the one before left. One that fails changes nothing. */
  reconfigure(next: (current: Settings) => Settings | Promise<Settings>): Promise<void> {
    return this.configuring.add(async () => this.apply(await next(this.settings)));
  }

  /** Changes these entries in place, at a cost that does not depend on how many others there are. */
  amend(changes: EntryChanges): Promise<void> {
    return this.configuring.add(async () => {
      const movesAccounts = [...changes.accounts].some(([name, entry]) => !entry || !this.settings.accounts.has(name));
      await this.change(() => this.provider.withLearnt(this.settings, changes));
      if (movesAccounts) await this.ownership?.refreshSoon();
      void this.ownership?.readBacklog();
    });
  }

  /** Takes in what the provider has said of numbers that the settings have already. */
  relearn(changes: () => EntryChanges): Promise<void> {
    return this.configuring.add(() => this.change(changes));
  }

  /** Finishes the requests in flight, then leaves no thread, timer or socket. */
  async stop(): Promise<void> {
    if (this.client.shared) await this.ownership?.retire();
    await Promise.all([this.dispatcher.stop(), this.provider.stop(), ...this.chores.map((chore) => chore.stop())]);
    await Promise.all([this.graph.close(), this.uploads.stop(), this.delivery.stop()]);
    // Last, or another node would take the feeds over before their progress is recorded.
    await this.ownership?.stop();
    await this.client.close();
  }

  private async change(changes: () => EntryChanges): Promise<void> {
    if (!this.inStore) await this.apply(this.settings);
    const entries = changes();
    if (entries.accounts.size + entries.numbers.size + entries.tenants.size === 0) return;
    const change = { ...this.settings, ...entries };
    await this.tellStore(change);
    this.adopt(change, () => applyChange(this.settings, change));
  }

  private async apply(configured: Settings): Promise<void> {
    const whole = changeBetween(undefined, configured);
    const settings = applyChange(undefined, { ...configured, ...this.provider.withLearnt(configured, whole) });
    await this.tellStore(changeBetween(this.inStore, settings));
    const keepsLess = settings.retentionMs < this.settings.retentionMs;
    this.adopt(changeBetween(this.settings, settings), () => settings);
    await this.ownership?.refresh();
    if (keepsLess) for (const chore of this.retention) void chore.run();
  }

  private async tellStore(change: SettingsChange): Promise<void> {
    this.inStore = undefined;
    await this.store.node.configure(change);
  }

  private adopt(change: SettingsChange, make: () => Settings): void {
    const limited = [...change.accounts.keys()].filter((name) => {
      const before = this.settings.accounts.get(name);
      return before && hasDailyLimit(before);
    });
    this.settings = make();
    this.inStore = this.settings;
    this.dispatcher.configure(change);
    this.delivery.configure(change);
    this.provider.configure(change);
    if (limited.length > 0) this.store.node.recheckDailyLimits(limited).catch(() => {});
  }

  private async pollDirectory(): Promise<boolean> {
    if (this.client.shared || this.directory.mayBeBehind) await this.directory.catchUp();
    return false;
  }

  private hear(notice: Notice): void {
    this.delivery.hear(notice);
    this.provider.hear(notice);
    if (notice.kind === 'log') this.log[notice.level](notice.fields, notice.message);
    else if (notice.kind === 'upload') void this.uploads.request(notice.stream, notice.file);
    else if (notice.kind === 'nodes' && this.client.shared) void this.ownership?.refresh();
    else if (notice.kind === 'directory') void this.directoryPoll.run();
    else if (notice.kind === 'restarted') this.briefNewStoreThread();
    else this.dispatcher.takeNotice(notice);
  }

  private briefNewStoreThread(): void {
    this.inStore = undefined;
    this.reconfigure((settings) => settings).catch(() => {});
  }

  private async healthCheck(name: string): Promise<boolean> {
    const number = this.settings.numbers.get(name);
    if (!number) return true;
    const call = { relative: number.phoneNumberId, query: { fields: 'status' } };
    const reply = await this.graph
      .call(endpointFor(this.settings, number), call, HEALTH_CHECK_TIMEOUT_MS)
      .catch(() => undefined);
    return reply !== undefined && reply.status < 500;
  }
}
