import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import type { CampaignView } from '../../../features/campaigns/schemas.js';
import type { MessageView } from '../../../features/messages/schemas.js';
import { type Mock, startMock } from '../../../mock/index.js';
import { Service } from '../../../service/service.js';
import type { Sender } from '../../embedded/sender.js';
import { open } from '../../embedded/start.js';
import { freshKey, LOCAL } from '../defaults.js';
import { demoRoutes } from './routes.js';
import {
  CAMPAIGN,
  CAMPAIGN_SIZE,
  configOf,
  NUMBER,
  PROVIDER_LATENCY_MS,
  phoneOf,
  recipientsCsv,
  type UrgentTraffic,
} from './scenario.js';
import { Stopwatch } from './stopwatch.js';

/** A real fairlane with a throwaway store, in front of the mock provider. */
export class DemoSystem {
  readonly stopwatch = new Stopwatch();
  readonly #adminKey = freshKey();
  #sender!: Sender;
  #campaign: CampaignView | undefined;
  #throttled = false;
  #customers = 0;

  private constructor(readonly mock: Mock) {
    mock.on('request', (entry) => this.stopwatch.noteRequest(entry));
  }

  static async open(port: number): Promise<DemoSystem> {
    const mock = await startMock({
      rate: NUMBER.rate,
      rateAlgorithm: 'bucket',
      latencyMs: PROVIDER_LATENCY_MS,
      ledger: false,
    });
    const system = new DemoSystem(mock);
    await system.#startSender(port).catch(async (error) => {
      await mock.stop();
      throw error;
    });
    return system;
  }

  get dashboardUrl(): string {
    return `${this.#sender.url}/#key=${this.#adminKey}`;
  }

  get throttled(): boolean {
    return this.#throttled;
  }

  get providerRate(): number {
    return this.#throttled ? NUMBER.rate / 4 : NUMBER.rate;
  }

  throttle(on: boolean): void {
    this.#throttled = on;
    this.mock.configure({ rate: this.providerRate });
  }

  /** The campaign under way. When one has ended another starts, so there is always a backlog to overtake. */
  async campaign(): Promise<CampaignView> {
    const last = this.#campaign && (await this.#sender.getCampaign(this.#campaign.id));
    const hasEnded = last?.state === 'finished' || last?.state === 'cancelled';
    this.#campaign = last && !hasEnded ? last : await this.#startCampaign();
    return this.#campaign;
  }

  /** One more customer. Their question comes as a signed webhook, which is what gives the reply its lane. */
  async sendOne(workload: UrgentTraffic): Promise<MessageView> {
    const to = phoneOf(CAMPAIGN_SIZE + this.#customers++);
    const { question, content } = workload.samples[
      Math.floor(Math.random() * workload.samples.length)
    ] as UrgentTraffic['samples'][number];
    if (question) await this.mock.customerWrites({ phoneNumberId: NUMBER.phoneNumberId, from: to, text: question });
    const ahead = this.#campaign?.state === 'running' ? this.#campaign.counts.queued : 0;
    this.stopwatch.start(to, { workload, question, ahead, fifoMs: (ahead / this.providerRate) * 1000 });
    return this.#sender.send({ tenant: workload.tenant, from: NUMBER.name, to, content });
  }

  async close(): Promise<void> {
    await this.#sender.stop();
    await this.mock.stop();
  }

  async #startCampaign(): Promise<CampaignView> {
    const { id } = await this.#sender.createCampaign(CAMPAIGN);
    await this.#sender.addRecipients(id, recipientsCsv());
    return this.#sender.startCampaign(id, { allowRepeat: true });
  }

  async #startSender(port: number): Promise<void> {
    const folder = mkdtempSync(join(tmpdir(), 'fairlane-demo-'));
    process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
    const config = configOf({
      port,
      store: join(folder, 'demo.db'),
      adminKey: this.#adminKey,
      baseUrl: this.mock.baseUrl,
    });
    const service = await Service.start(config, { logger: pino({ level: 'error' }, process.stderr) });
    this.#sender = await open(service, demoRoutes(this));
    const url = `${this.#sender.url}/webhooks/main`;
    this.mock.configure({
      webhook: { url, appSecret: LOCAL.mockAppSecret, statuses: ['sent', 'delivered'], delayMs: 300 },
    });
  }
}
