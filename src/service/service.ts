import { resolveConfig } from '../config/resolve.js';
import { FairlaneError } from '../core/refusal.js';
import type { Settings } from '../core/settings.js';
import { Importer } from '../features/campaigns/upload/importer.js';
import { GraphCallers } from '../features/graph/callers.js';
import { Inbox } from '../features/webhooks/inbox.js';
import { WebhookIntake } from '../features/webhooks/intake.js';
import { WebhookSplitter } from '../features/webhooks/splitter.js';
import { Monitor } from '../monitor/monitor.js';
import type { QueueStatus } from '../monitor/schemas/status.js';
import type { Context, Log } from '../runtime/context.js';
import { standardLogger } from '../runtime/logger.js';
import { Engine, type Wiring } from './engine.js';

/** These are read once, at the start. */
const FIXED = ['listen', 'store', 'threads', 'logLevel', 'secretsKey', 'rabbitmq', 'kafka', 'sqs'] as const;

export interface ServiceOptions {
  /** The host's own logger. Without one, fairlane logs JSON lines to standard output. */
  logger?: Log | undefined;
  /** Reads the configuration again, for `POST /v1/reload`. */
  readConfig?: (() => Promise<unknown>) | undefined;
}

export interface Reloaded {
  /** Settings that changed, and take effect only at the next start. */
  needsRestart: string[];
}

/** What the operations work on. HTTP, `start()` and the brokers all call those operations. */
export class Service implements Context {
  readonly store: Context['store'];
  readonly clock: Context['clock'];
  readonly log: Log;
  readonly importer: Importer;
  readonly webhookSplitter = new WebhookSplitter();
  readonly webhookIntake: WebhookIntake;
  readonly graphCallers: GraphCallers;
  readonly monitor: Monitor;
  stopping = false;
  /** A broker's consumer replaces this, to show its queues in the status and the metrics. It must answer from memory. */
  queues: () => QueueStatus[] = () => [];

  private constructor(
    readonly engine: Engine,
    private readonly options: ServiceOptions,
    wiring: Partial<Wiring>,
  ) {
    ({ store: this.store, clock: this.clock, log: this.log } = engine);
    this.importer = new Importer(this, wiring.openReaders);
    engine.client.on('notice', (notice) => notice.kind === 'erased' && this.importer.files.dropAll(notice.tenant));
    this.webhookIntake = new WebhookIntake(this, engine.client.shared ? undefined : new Inbox(this, wiring.inboxFile));
    this.graphCallers = new GraphCallers(engine);
    this.monitor = new Monitor(engine, () => this.queues());
  }

  static async start(config: unknown, options: ServiceOptions = {}, wiring: Partial<Wiring> = {}): Promise<Service> {
    const settings = resolveConfig(config);
    const engine = await Engine.start(settings, options.logger ?? standardLogger(settings.logLevel), wiring);
    const service = new Service(engine, options, wiring);
    await service.webhookIntake.inbox?.start();
    return service;
  }

  get settings(): Settings {
    return this.engine.settings;
  }

  get isReady(): boolean {
    return !this.stopping && this.engine.client.healthy && !this.engine.client.damaged;
  }

  /** A configuration that is refused leaves the old one running. */
  async reload(config?: unknown): Promise<Reloaded> {
    const source = config ?? (await this.options.readConfig?.());
    if (source === undefined) {
      throw new FairlaneError(
        'conflict',
        'This fairlane has no configuration file. Call reload() with the new configuration.',
      );
    }
    const next = resolveConfig(source);
    const needsRestart = FIXED.filter((name) => JSON.stringify(next[name]) !== JSON.stringify(this.settings[name]));
    await this.engine.directory.reload({
      ...next,
      ...Object.fromEntries(FIXED.map((name) => [name, this.settings[name]])),
    });
    this.log.info({ needsRestart }, 'the configuration was reloaded');
    return { needsRestart };
  }

  async stop(): Promise<void> {
    this.stopping = true;
    await this.webhookIntake.stop();
    await this.importer.stop();
    await this.webhookSplitter.close();
    await this.monitor.stop();
    await this.engine.stop();
  }
}
