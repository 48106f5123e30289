import { sum } from '../../core/collections.js';
import type { Context } from '../../runtime/context.js';
import { Gatherer } from '../../runtime/gatherer.js';
import { Repeater } from '../../runtime/repeater.js';
import { WakeTimer } from '../../runtime/wake-timer.js';
import type { InboxRow } from './queries/inbox.js';
import type { Webhook } from './queries/take.js';

/** About 250 statuses, and 5 ms of the store's thread. */
const APPLY_CHARS = 130_000;
const APPLY_WITHIN_MS = 50;
const SWEEP_EVERY_MS = 5000;
const SWEEP_ROWS = 256;

/**
 * Stores webhooks, those that are not urgent in the order of their arrival. In a rush they are only put in the inbox
 * before their answer, and are applied several groups at a time, which costs less and keeps the provider posting.
 */
export class WebhookIntake {
  private readonly gatherer = new Gatherer<Webhook>((group, isRush) =>
    isRush && this.hasInbox ? this.addToInbox(group) : group.map((webhook) => this.take(webhook)),
  );
  private readonly timer = new WakeTimer(() => void this.applyInbox());
  /** For what a crash or a failing store has left there. */
  private readonly sweeping = new Repeater(SWEEP_EVERY_MS, () => this.sweep());
  private sweptTo = 0;
  private lastId: number;
  private unapplied: number[] = [];
  private unappliedChars = 0;
  private applying: Promise<void> | undefined;

  /** Nodes that share a store use no inbox, since a status at one could overtake an earlier one at another. */
  constructor(
    private readonly context: Context,
    private hasInbox: boolean,
  ) {
    // Above those of an earlier run.
    this.lastId = context.clock.nowMs() * 1000;
  }

  start(): Promise<void> {
    return this.sweeping.run();
  }

  /** For one of a stream of webhooks, which may wait for others. */
  gather(webhook: Webhook): Promise<void> {
    return webhook.isUrgent ? this.take(webhook) : this.gatherer.add(webhook);
  }

  take(webhook: Webhook): Promise<void> {
    if (!webhook.isUrgent) void this.applyInbox();
    return this.context.store.webhooks.take(webhook);
  }

  /** Undefined if all that have been answered have been applied. */
  applyInbox(): Promise<void> | undefined {
    if (this.unapplied.length === 0) return this.applying;
    this.timer.stop();
    this.unappliedChars = 0;
    const ended = (): void => {
      if (this.applying === applying) this.applying = undefined;
    };
    const applying = this.apply(this.unapplied.splice(0)).then(ended, ended);
    this.applying = applying;
    return applying;
  }

  async stop(): Promise<void> {
    this.hasInbox = false;
    this.gatherer.release();
    await Promise.all([this.applyInbox(), this.sweeping.stop()]);
  }

  private addToInbox(group: Webhook[]): Promise<void>[] {
    const rows = group.map(({ app, body }): InboxRow => [++this.lastId, app, body]);
    const stored = this.context.store.webhooks.addToInbox(rows);
    for (const [id] of rows) this.unapplied.push(id);
    this.unappliedChars += sum(group, ({ body }) => body.length);
    const nowMs = this.context.clock.elapsedMs();
    if (this.unappliedChars >= APPLY_CHARS) void this.applyInbox();
    else this.timer.wakeAt(nowMs + APPLY_WITHIN_MS, nowMs);
    return group.map(() => stored);
  }

  private async sweep(): Promise<boolean> {
    const ids = await this.context.store.webhooks.idsInInbox({ after: this.sweptTo, limit: SWEEP_ROWS });
    if (ids.length > 0) await this.apply(ids);
    this.sweptTo = ids.at(-1) ?? this.sweptTo;
    this.lastId = Math.max(this.lastId, this.sweptTo);
    return ids.length === SWEEP_ROWS;
  }

  private async apply(ids: number[]): Promise<void> {
    const left = await this.context.store.webhooks.applyInbox(ids);
    // Any more like them are better refused, so that the provider posts them again.
    if (left.length > 0) this.hasInbox = false;
  }
}
