import { crc32 } from 'node:zlib';
import { type Campaign, wentBeforeResume } from '../../core/campaign.js';
import { SENT_STATES } from '../../core/campaign-audience.js';
import { erase } from '../../core/erasure.js';
import { hasUnusedFallback } from '../../core/fallback.js';
import { type History, isOpen, lastAttemptMs, type Message } from '../../core/message.js';
import type { Channel, Outcome, Receipt } from '../../core/outcome.js';
import { RecentMap } from '../../core/recent-map.js';
import { RETIRED } from '../../core/settings.js';
import { remember, settle, skip } from '../../core/transitions.js';
import { keepingTheRow, pauseFor } from '../../features/campaigns/queries/failures.js';
import { campaignsOf, pauseCampaign } from '../../features/campaigns/queries/records.js';
import { type OptOutChange, recordPreferences } from '../../features/consent/queries/opt-outs.js';
import { learnAliases, type Sighting } from '../../features/conversations/queries/people.js';
import { inRounds, type Subject, subjectIn } from '../../features/conversations/queries/rounds.js';
import { mayFallBack, withFallback } from '../../features/messages/queries/fallback.js';
import type { MessageSet } from '../../store/messages/message-set.js';
import type { Transaction } from '../../store/transaction.js';
import { type FollowUp, isTemplateRefusal, TemplateResults } from './template-results.js';
import { notifyOwner } from './trouble.js';

export interface AttemptResult {
  id: number;
  attempt: number;
  result: Outcome | Receipt;
  providerId?: string | undefined;
  /** Other names that the provider gave for the recipient. */
  aliases?: string[] | undefined;
  reply?: History['reply'];
  pricing?: History['pricing'];
}

/** Each of a message's statuses names its recipient, nearly always in the same words. */
export class RecentSightings {
  private readonly checksums = new RecentMap<number, number>(20_000);

  isNew(tx: Transaction, id: number, aliases: string[]): boolean {
    const checksum = crc32(aliases.join());
    if (this.checksums.get(id) === checksum) return false;
    tx.afterCommit.push(() => this.checksums.set(id, checksum));
    return true;
  }

  has(id: number): boolean {
    return this.checksums.get(id) !== undefined;
  }
}

/** Applies what became of attempts, and all that follows from it. The messages must be in the set. */
export async function applyResults(tx: Transaction, messages: MessageSet, results: AttemptResult[], channel: Channel) {
  const campaigns = await campaignsOf(
    tx,
    messages.all().map((message) => messages.streamOf(message)),
  );
  const templates = new TemplateResults(tx, campaigns);
  for (const { id, result } of results) {
    const refused = isTemplateRefusal(result) && messages.get(id);
    if (refused && refused.contact !== '') await templates.load(refused);
  }
  const batch = new ResultBatch(tx, messages, campaigns, templates, channel);
  const withFallbacks: [AttemptResult, Subject][] = [];
  for (const result of results) {
    const message = messages.get(result.id);
    if (!message) continue;
    if (!hasUnusedFallback(message)) batch.take(result, message, batch.settle(result, message));
    else withFallbacks.push([result, subjectIn(tx, { ...messages.streamOf(message), contact: message.contact })]);
  }
  if (withFallbacks.length > 0)
    await inRounds(
      tx,
      withFallbacks,
      ([, subject]) => subject,
      ([result]) => batch.takeOrFallBack(result),
    );
  await batch.save();
}

class ResultBatch {
  private readonly sightings: Sighting[] = [];
  private readonly optOuts: OptOutChange[] = [];
  /** Each runs once, though hundreds of results may ask for it. */
  private readonly followUps = new Map<string, FollowUp['run']>();

  constructor(
    private readonly tx: Transaction,
    private readonly messages: MessageSet,
    private readonly campaigns: Map<number, Campaign>,
    private readonly templates: TemplateResults,
    private readonly channel: Channel,
  ) {}

  settle({ attempt, result, providerId }: AttemptResult, message: Message): Message {
    const { settings, nowMs } = this.tx;
    const stream = this.messages.streamOf(message);
    const campaign = this.campaigns.get(stream.campaign);
    const at = { lane: settings.lanes[stream.lane], nowMs, jitter: Math.random() };
    return settle(message, attempt, campaign ? keepingTheRow(result, campaign) : result, providerId, at);
  }

  async takeOrFallBack(result: AttemptResult): Promise<void> {
    const message = this.messages.get(result.id) as Message;
    const settled = this.settle(result, message);
    this.take(result, message, mayFallBack(message, settled) ? await withFallback(this.tx, settled) : settled);
  }

  take({ id, result, aliases, reply, pricing }: AttemptResult, message: Message, settled: Message): void {
    const { tx, messages, campaigns, channel } = this;
    const stream = messages.streamOf(message);
    const { number, campaign: campaignId } = stream;
    if (pricing || settled.history.pricing) settled = withPricing(settled, pricing);
    if (result.kind === 'accepted' && result.heldByProvider) settled = remember(settled, { heldByProvider: true });
    // A deleted tenant sends nothing, so the message would wait until it expired.
    if (settled.state === 'queued' && stream.tenant.includes(RETIRED)) settled = skip(settled, 'cancelled', tx.nowMs);
    const isErased = message.contact === '';
    if (aliases && !isErased && tx.session.memory(RecentSightings).isNew(tx, id, aliases))
      this.sightings.push({ account: tx.session.accountOf(number), aliases: [message.contact, ...aliases] });
    const isFinalReply = reply && isOpen(message.state) && !isOpen(settled.state);
    // A request that was in flight must neither bring back what was erased nor be tried again.
    if (isErased) messages.put(erase(settled, tx.nowMs));
    else messages.put(isFinalReply ? remember(settled, { reply }) : settled);
    // Ignore a duplicate or stale status.
    if (settled.state === message.state) return;

    const campaign = campaigns.get(campaignId);
    const isMended = !isErased && this.wasMendedSince(message, campaign, result);
    const pause = campaign && !isMended && pauseFor(tx, message, campaign, result, channel);
    if (campaign && pause) {
      campaigns.set(campaign.id, { ...campaign, pause });
      this.follow({ name: `pause ${campaign.id}`, run: () => pauseCampaign(tx, campaign.id, pause) });
    }
    // The name may have passed to another business's number meanwhile. The provider repeats its refusal anyway.
    if (result.kind === 'rejected' && result.optsOut && !isErased && tx.session.mayUse(stream))
      this.optOuts.push({
        number,
        contact: message.contact,
        source: 'provider',
        optedOut: true,
        atMs: lastAttemptMs(message),
      });
    const consequence = isErased || isMended ? undefined : this.templates.followUpOf(message, result, channel);
    if (consequence) this.follow(consequence);
    if (channel === 'webhook') notifyOwner(tx, message, stream, result);
  }

  async save(): Promise<void> {
    const { tx, sightings, optOuts } = this;
    await this.messages.save();
    if (sightings.length > 0) await learnAliases(tx, sightings);
    if (optOuts.length > 0) await recordPreferences(tx, optOuts);
    for (const run of this.followUps.values()) await run();
  }

  /** Whether a refusal is of an attempt from before its campaign was resumed, or its template reinstated. */
  private wasMendedSince(message: Message, campaign: Campaign | undefined, result: Outcome | Receipt): boolean {
    if (result.kind !== 'held' && result.kind !== 'rejected') return false;
    if (campaign && wentBeforeResume(campaign, message)) return true;
    return isTemplateRefusal(result) && this.templates.wentBeforeReinstatement(message);
  }

  /** In the place of its last asking, since a later result overrides an earlier one. */
  private follow({ name, run }: FollowUp): void {
    this.followUps.delete(name);
    this.followUps.set(name, run);
  }
}

/** Meta charges on delivery, so a failure takes the price back. An erased message keeps it: its country is gone. */
function withPricing(message: Message, given: History['pricing']): Message {
  const known = message.history.pricing;
  const pricing = message.contact === '' || SENT_STATES.includes(message.state) ? (known ?? given) : undefined;
  return pricing === known ? message : remember(message, { pricing });
}
