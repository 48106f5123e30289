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
import { LOCAL } from '../defaults.js';
import { freshKey } from '../keys.js';
import {
  CAMPAIGN,
  CAMPAIGN_SIZE,
  configOf,
  NUMBER,
  PROVIDER_LATENCY_MS,
  phoneOf,
  type Role,
  recipientsCsv,
} from './cast.js';
import { demoRoutes } from './routes.js';
import { Stopwatch } from './stopwatch.js';

/** A real fairlane with a throwaway store, in front of the mock provider. */
export class Stage {
  readonly stopwatch = new Stopwatch();
  readonly #adminKey = freshKey();
  #sender!: Sender;
  #campaign: CampaignView | undefined;
  #throttled = false;
  #customers = 0;

  private constructor(readonly mock: Mock) {
    mock.on('request', (entry) => this.stopwatch.noteRequest(entry));
  }

  static async open(port: number): Promise<Stage> {
    const mock = await startMock({
      rate: NUMBER.rate,
      rateAlgorithm: 'bucket',
      latencyMs: PROVIDER_LATENCY_MS,
      ledger: false,
    });
    const stage = new Stage(mock);
    await stage.#startSender(port).catch(async (error) => {
      await mock.stop();
      throw error;
    });
    return stage;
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

  async startCampaign(): Promise<string> {
    const { id } = await this.#sender.createCampaign(CAMPAIGN);
    await this.#sender.addRecipients(id, recipientsCsv());
    this.#campaign = await this.#sender.startCampaign(id);
    return id;
  }

  async lookAtCampaign(id: string): Promise<CampaignView> {
    this.#campaign = await this.#sender.getCampaign(id);
    return this.#campaign;
  }

  /** One more customer. Their question comes as a signed webhook, which is what gives the reply its lane. */
  async play(role: Role): Promise<MessageView> {
    const to = phoneOf(CAMPAIGN_SIZE + this.#customers++);
    const { question, content } = role.scenes[Math.floor(Math.random() * role.scenes.length)] as Role['scenes'][number];
    if (question) await this.mock.customerWrites({ phoneNumberId: NUMBER.phoneNumberId, from: to, text: question });
    const ahead = this.#campaign?.state === 'running' ? this.#campaign.counts.queued : 0;
    this.stopwatch.start(to, { role, question, ahead, fifoMs: (ahead / this.providerRate) * 1000 });
    return this.#sender.send({ tenant: role.tenant, from: NUMBER.name, to, content });
  }

  async close(): Promise<void> {
    await this.#sender.stop();
    await this.mock.stop();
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
