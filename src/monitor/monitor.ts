import type { Block } from '../core/campaign.js';
import { parseId } from '../core/ids.js';
import { NEVER_MS } from '../core/message.js';
import type { StreamKey } from '../core/scheduler/parts.js';
import { resizeSlots, type SlotSize } from '../core/slot-growth.js';
import { isoTime } from '../core/time.js';
import type { MessageView } from '../features/messages/schemas.js';
import { Repeater } from '../runtime/repeater.js';
import type { Engine } from '../service/engine.js';
import { BacklogReader } from './backlog.js';
import { RecentFailures } from './failures.js';
import { Lateness } from './lateness.js';
import { LoopDelay } from './loop-delay.js';
import { Meter } from './meter.js';
import { obstacleAt } from './obstacles.js';
import { Peers } from './peers.js';
import { Recorder } from './recorder.js';
import { ActiveNumbers, type NodeReport } from './report.js';
import type { QueueStatus } from './schemas/status.js';
import { SAMPLE_MS, StreamWatch } from './stream-watch.js';
import { type Flow, Traffic } from './traffic.js';

const TICK_MS = 1000;
/** A second ends, is published within the next, and is read within the one after. */
const PEER_LAG_SECONDS = 2;

/** Watches one node from the side: what it sends, what waits and why, and whether more slots would help. */
export class Monitor {
  readonly traffic: Traffic;
  readonly meter: Meter;
  readonly peers: Peers;
  readonly backlog: BacklogReader;
  readonly recorder: Recorder;
  readonly lateness = new Lateness();
  readonly failures = new RecentFailures();
  private readonly watch: StreamWatch;
  private readonly active: ActiveNumbers;
  private readonly loopDelay = new LoopDelay();
  private readonly ticker = setInterval(() => this.tick(), TICK_MS);
  private readonly exchange = new Repeater(TICK_MS, async () =>
    this.peers.exchange(await this.report()).then(() => false),
  );
  private readonly startedAt: string;
  private sampler: NodeJS.Timeout | undefined;
  private sampling: Promise<void> = Promise.resolve();
  private damagedAt: string | undefined;
  private size: SlotSize;

  constructor(
    readonly engine: Engine,
    private readonly queues: () => QueueStatus[],
  ) {
    const { clock, client, dispatcher } = engine;
    this.startedAt = isoTime(clock.nowMs());
    this.size = { slots: engine.settings.slots, changedAtMs: -Infinity, wantedAtMs: -Infinity };
    this.traffic = new Traffic(client.shared ? PEER_LAG_SECONDS : 0);
    this.peers = new Peers(engine.store, this.addFlows);
    this.active = new ActiveNumbers(engine);
    this.watch = new StreamWatch(dispatcher, clock, this.active);
    this.backlog = new BacklogReader(engine, () => this.blocks());
    this.recorder = new Recorder(engine, this.watch.changes, this.lateness.alerts);
    this.meter = new Meter(clock, this.watch, (second, flows) => {
      this.addFlows(second, flows);
      for (const flow of flows) this.active.note(flow);
      if (client.shared) this.peers.share(second, flows);
      this.recorder.hasWorked = true;
    });
    dispatcher.observer = this.meter;
    dispatcher.on('step', this.sampleSoon);
    client.on('notice', (notice) => {
      if (notice.kind === 'failures') for (const count of notice.counts) this.meter.failed(count);
      if (notice.kind === 'inbound') this.active.note(notice);
      if (notice.kind === 'trouble' && notice.outcome.kind === 'throttled' && this.sendsOn(notice.number))
        this.meter.throttledByWebhook(notice.number);
    });
    this.tick();
    if (client.shared) void this.exchange.run();
  }

  /** With `tenant`, it may leave out what is not that tenant's. */
  async report(tenant?: string): Promise<NodeReport> {
    const { node: id, dispatcher, settings } = this.engine;
    const { slotCount: size, slots: inUse } = dispatcher.scheduler;
    const slots = { size, max: settings.maxSlots, used: inUse.total, time: this.meter.slotTime.recent() };
    const accounts = dispatcher.sendingFor.size;
    const waits = await this.watch.waits(tenant);
    for (const flow of this.meter.now().flows) this.active.note(flow);
    return {
      node: { id, startedAt: this.startedAt, accounts, slots, eventLoopDelayMs: this.loopDelay.worstMs },
      numbers: await this.active.reports(tenant),
      waits,
      blocks: this.watch.blocks(),
      quotaWaits: [...this.engine.dispatcher.readAhead.quotaWaits()],
      episodes: [...this.lateness.episodes.values()],
      queues: this.queues(),
    };
  }

  /** The store knows only a message's own waits. This names, in place, the present cause for those that are due. */
  showWaits(views: MessageView[]): MessageView[] {
    let blocks: Map<number, Block> | undefined;
    const known = new Map<string, MessageView['waiting']>();
    for (const view of views) {
      if (view.waiting?.reason !== 'turn') continue;
      const { tenant, from: number, lane } = view;
      const key = `${tenant} ${number} ${lane} ${view.campaign}`;
      if (!known.has(key)) {
        const campaign = (view.campaign && parseId('cmp', view.campaign)) || 0;
        if (campaign) blocks ??= this.blocks();
        const intended = this.intendedWaitOf({ tenant, number, lane, campaign });
        const block = intended ?? (campaign ? blocks?.get(campaign) : undefined) ?? this.obstacleTo(view);
        const { reason = 'turn', untilMs = NEVER_MS } = block ?? {};
        known.set(key, { reason, until: untilMs < NEVER_MS ? isoTime(untilMs) : null });
      }
      view.waiting = known.get(key) ?? null;
    }
    return views;
  }

  showWait(view: MessageView): MessageView {
    return this.showWaits([view])[0] as MessageView;
  }

  /** When this node first saw that its store is damaged. */
  damagedSince(): string | undefined {
    if (this.engine.client.damaged) this.damagedAt ??= isoTime(this.engine.clock.nowMs());
    return this.damagedAt;
  }

  async stop(): Promise<void> {
    this.engine.dispatcher.off('step', this.sampleSoon);
    clearInterval(this.ticker);
    await this.sampling;
    clearTimeout(this.sampler);
    this.loopDelay.stop();
    await Promise.all([this.exchange.stop(), this.recorder.stop()]);
  }

  private readonly addFlows = (second: number, flows: Flow[]): void => {
    this.traffic.add(second, flows);
    this.failures.add(second, flows);
  };

  private readonly sampleSoon = (): void => {
    this.sampler ??= setTimeout(() => {
      this.sampler = undefined;
      this.sampling = this.sampling.then(() => this.sample());
    }, SAMPLE_MS);
  };

  private async sample(): Promise<void> {
    const isLive = await this.watch.sample();
    await this.lateness.review(await this.watch.waits(), this.engine.settings, this.engine.clock.nowMs());
    if (this.lateness.alerts.length > 0) void this.recorder.flush();
    if (!isLive) return;
    this.recorder.hasWorked = true;
    this.sampleSoon();
  }

  private tick(): void {
    const { clock, dispatcher } = this.engine;
    this.loopDelay.read();
    this.damagedSince();
    this.meter.slotTime.read(dispatcher.scheduler.slotCount, clock.elapsedMs());
    const { committing, connecting, provider } = this.meter.slotTime.recent();
    this.watch.commitsAreSlow = committing > connecting + provider;
    this.traffic.forgetOld(this.meter.now().second);
    void this.lateness.endEpisodes(clock.nowMs());
    // Every node knows of every failure, so the one that sends on the number raises the alert.
    for (const alert of this.failures.review(clock.nowMs()))
      if (this.sendsOn(alert.number)) this.recorder.alerts.push(alert);
    this.resize();
  }

  private resize(): void {
    const { settings, dispatcher, clock, log } = this.engine;
    const before = this.size.slots;
    this.size = resizeSlots(this.size, this.lateness.wantsSlots, settings, clock.elapsedMs());
    const { slots } = this.size;
    if (slots === dispatcher.scheduler.slotCount) return;
    dispatcher.setSlots(slots);
    if (slots !== before) log.info({ slots }, slots > before ? 'the slots grew' : 'the slots shrank');
  }

  /** What keeps all of a tenant's or a campaign's due messages on a number waiting, apart from the number itself. */
  private intendedWaitOf(target: Omit<StreamKey, 'id'>): Block | undefined {
    const { pauses, readAhead } = this.engine.dispatcher;
    const { tenant, number, lane, campaign } = target;
    if (pauses.covers(target)) return { reason: 'paused' };
    if (lane !== 'bulk') return undefined;
    const waits = this.sendsOn(number) ? readAhead.quotaWaits() : this.peers.reports.flatMap((each) => each.quotaWaits);
    for (const [key, block] of waits)
      if (key.tenant === tenant && key.number === number && key.campaign === campaign) return block;
    return undefined;
  }

  private blocks(): Map<number, Block> {
    return new Map([...this.peers.blocks, ...this.watch.blocks()]);
  }

  private obstacleTo({ from, lane }: MessageView): Block | undefined {
    const scheduled = this.sendsOn(from) && this.engine.dispatcher.scheduler.numbers.get(from);
    return scheduled ? obstacleAt(this.engine, scheduled, lane) : this.peers.numbers.get(from)?.obstacles[lane];
  }

  private sendsOn(number: string): boolean {
    return this.engine.dispatcher.sendingFor.has(this.engine.settings.numbers.get(number)?.account ?? '');
  }
}
