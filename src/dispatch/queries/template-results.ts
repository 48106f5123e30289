import type { Campaign } from '../../core/campaign.js';
import { confirmationMs, holdFor, holdKey, isOnTemplates, probeDelayMs, TEMPLATE_PAUSED } from '../../core/hold.js';
import { lastAttemptMs, type Message } from '../../core/message.js';
import { type Channel, isReceipt, type Outcome, type Receipt } from '../../core/outcome.js';
import type { Transaction } from '../../store/transaction.js';
import { contentOf, templateIn } from './admission/gate.js';
import { placeHold } from './holds.js';
import { noteTakenProbe, reinstatedAtMs } from './template-holds.js';

/** Work that waits until the messages are saved. Of several with one name, only the last is done. */
export interface FollowUp {
  name: string;
  run(): Promise<unknown>;
}

export function isTemplateRefusal(result: Outcome | Receipt): boolean {
  return result.kind === 'held' && result.scope === 'template';
}

/** What one batch of results means for the holds on templates. */
export class TemplateResults {
  /** By number and template. */
  private readonly reinstatedMs = new Map<string, number>();

  constructor(
    private readonly tx: Transaction,
    private readonly campaigns: Map<number, Campaign>,
  ) {}

  /** For each message that `wentBeforeReinstatement` will be asked about. */
  async load(message: Message): Promise<void> {
    const use = this.useOf(message);
    if (!this.reinstatedMs.has(use.join())) this.reinstatedMs.set(use.join(), await reinstatedAtMs(this.tx, ...use));
  }

  wentBeforeReinstatement(message: Message): boolean {
    return lastAttemptMs(message) < (this.reinstatedMs.get(this.useOf(message).join()) ?? 0);
  }

  /** `message` is as it was before the result. */
  followUpOf(message: Message, result: Outcome | Receipt, channel: Channel): FollowUp | undefined {
    if (result.kind !== 'held' && message.history.attempts.at(-1)?.why !== 'probe') return undefined;
    const { tx } = this;
    const [number, template] = this.useOf(message);
    const from = tx.settings.numbers.get(number);
    if (!from) return undefined;
    if (result.kind === 'held') {
      const hold = holdFor(result, from, { template }, tx.nowMs);
      // The dispatcher places the other holds.
      if (!isOnTemplates(hold)) return undefined;
      const probeAtMs = tx.nowMs + (result.retryAfterMs ?? probeDelayMs(hold, tx.nowMs));
      // Once a template is paused the provider refuses it at once, so an accepted probe is proof.
      const needsProof = channel === 'webhook' && hold.cause !== TEMPLATE_PAUSED;
      const confirmMs = needsProof ? confirmationMs(tx.nowMs - lastAttemptMs(message)) : 0;
      return { name: `hold ${holdKey(hold)}`, run: () => placeHold(tx, { ...hold, probeAtMs, confirmMs }) };
    }
    // Statuses come in any order.
    const hasStatus = isReceipt(result) && message.state !== 'sent' && message.state !== 'delivered';
    if (template === '' || !(hasStatus || result.kind === 'accepted')) return undefined;
    const probe = { sentAtMs: lastAttemptMs(message), hasStatus };
    // Named by its time too, since an old probe's status says nothing and must not replace a new one's.
    return {
      name: `reopen ${number} ${template} ${probe.sentAtMs}`,
      run: () => noteTakenProbe(tx, from, template, probe),
    };
  }

  private useOf(message: Message): [number: string, template: string] {
    const stream = this.tx.session.streams.get(message.stream);
    const campaign = this.campaigns.get(stream.campaign);
    return [stream.number, (campaign ? templateIn(contentOf(message, campaign)) : message.template) ?? ''];
  }
}
