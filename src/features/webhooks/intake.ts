import type { Context } from '../../runtime/context.js';
import { Gatherer } from '../../runtime/gatherer.js';
import type { Inbox } from './inbox.js';
import type { Webhook } from './queries/take.js';

/** Stores webhooks, those that are not urgent in the order of their arrival. In a rush they go by way of the inbox. */
export class WebhookIntake {
  private readonly gatherer = new Gatherer<Webhook>((group, isRush) => {
    if (!isRush || !this.inbox?.isOpen) return group.map((webhook) => this.take(webhook));
    const added = this.inbox.add(group.map(({ app, body }) => [app, body]));
    return group.map(() => added);
  });

  /** Nodes that share a store have no inbox: it would be lost with its node, and could be overtaken at another. */
  constructor(
    private readonly context: Context,
    readonly inbox: Inbox | undefined,
  ) {}

  /** For one of a stream of webhooks, which may wait for others. */
  gather(webhook: Webhook): Promise<void> {
    return webhook.isUrgent ? this.take(webhook) : this.gatherer.add(webhook);
  }

  take(webhook: Webhook): Promise<void> {
    if (!webhook.isUrgent) void this.inbox?.apply();
    return this.context.store.webhooks.take(webhook);
  }

  async stop(): Promise<void> {
    const stopping = this.inbox?.stop();
    this.gatherer.release();
    await stopping;
  }
}
