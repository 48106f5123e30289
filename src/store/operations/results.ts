import type { Campaign } from '../../core/campaign.js';
import { erase } from '../../core/erasure.js';
import { heldTemplate, probeDelayMs, TEMPLATE_PAUSED } from '../../core/hold.js';
import { type History, isOpen, type Message } from '../../core/message.js';
import type { Outcome, Receipt } from '../../core/outcome.js';
import { remember, settle } from '../../core/transitions.js';
import { contentOf, templateIn } from '../admission/gate.js';
import { campaignsOf, pauseCampaign } from '../records/campaigns.js';
import { placeHold } from '../records/holds.js';
import type { MessageSet } from '../records/message-set.js';
import { setPreference } from '../records/opt-outs.js';
import { learnAliases, type Sighting } from '../records/people.js';
import type { Transaction } from '../transaction.js';
import { reopenTemplate } from './templates.js';

/** A campaign pauses when this many rows in a row are rejected for the same fault of their content. */
const SAME_FAULTS_TO_PAUSE = 5;

export interface Result {
  id: number;
  attempt: number;
  result: Outcome | Receipt;
  providerId?: string | undefined;
  /** Other names that the provider gave for the recipient. */
  aliases?: string[] | undefined;
  reply?: History['reply'];
}

export type Channel = 'reply' | 'webhook';

/** Applies what became of attempts, and all that follows from it. The messages must be in the set. */
export async function applyResults(tx: Transaction, messages: MessageSet, results: Result[], channel: Channel) {
  const campaigns = await campaignsOf(
    tx,
    messages.all().map((message) => messages.streamOf(message)),
  );
  const sightings: Sighting[] = [];
  const followUps: (() => Promise<void>)[] = [];

  for (const { id, attempt, result, providerId, aliases, reply } of results) {
    const message = messages.get(id);
    if (!message) continue;
    const { lane, number, campaign: campaignId } = messages.streamOf(message);
    const campaign = campaigns.get(campaignId);
    const at = { lane: tx.settings.lanes[lane], nowMs: tx.nowMs, jitter: Math.random() };
    const settled = settle(message, attempt, campaign ? keepingTheRow(result, campaign) : result, providerId, at);
    const isErased = message.contact === '';
    if (aliases && !isErased)
      sightings.push({ account: tx.session.accountOf(number), aliases: [message.contact, ...aliases] });
    const isLastWord = reply && isOpen(message.state) && !isOpen(settled.state);
    // A request that was in flight must neither bring back what was erased nor be tried again.
    if (isErased) messages.put(erase(settled, tx.nowMs));
    else messages.put(isLastWord ? remember(settled, { reply }) : settled);
    // A repeated or outdated word has no consequences.
    if (settled.state === message.state) continue;

    const pause = campaign && pauseFor(tx, message, campaign, result, channel);
    if (campaign && pause) {
      campaigns.set(campaign.id, { ...campaign, pause });
      followUps.push(() => pauseCampaign(tx, campaign.id, pause));
    }
    const followUp = isErased ? undefined : consequenceOf(tx, settled, number, campaign, result);
    if (followUp) followUps.push(followUp);
    if (channel === 'webhook') tellTheOwner(tx, message, number, result);
  }

  await messages.save();
  if (sightings.length > 0) await learnAliases(tx, sightings);
  for (const followUp of followUps) await followUp();
}

/** A fault that is the campaign's, and not the row's, pauses the campaign and keeps the row for when it is mended. */
function keepingTheRow(result: Outcome | Receipt, campaign: Campaign): Outcome | Receipt {
  if (result.kind !== 'rejected' || (result.blame !== 'template' && result.reason !== campaign.pause?.cause))
    return result;
  return { kind: 'held', scope: 'template', cause: result.reason, error: result.error };
}

function pauseFor(
  tx: Transaction,
  message: Message,
  campaign: Campaign,
  result: Outcome | Receipt,
  channel: Channel,
): Campaign['pause'] {
  const { streaks } = tx.session;
  const key = `${campaign.id} ${channel}`;
  if (result.kind === 'accepted' || result.kind === 'delivered' || result.kind === 'read')
    return void streaks.delete(key);
  if (campaign.pause) return undefined;
  if (result.kind === 'held' && result.cause === TEMPLATE_PAUSED) {
    return { cause: result.cause, ...result.error, template: templateIn(contentOf(message, campaign)) };
  }
  if (result.kind !== 'rejected' || result.blame === 'recipient') return undefined;
  const streak = streaks.get(key);
  const length = streak?.reason === result.reason ? streak.length + 1 : 1;
  streaks.set(key, { reason: result.reason, length });
  return result.blame === 'template' || length >= SAME_FAULTS_TO_PAUSE
    ? { cause: result.reason, ...result.error }
    : undefined;
}

function consequenceOf(
  tx: Transaction,
  message: Message,
  number: string,
  campaign: Campaign | undefined,
  result: Outcome | Receipt,
): (() => Promise<void>) | undefined {
  const { nowMs } = tx;
  const template = (): string => templateIn(contentOf(message, campaign)) ?? '';
  if (result.kind === 'rejected' && result.optsOut) {
    return () =>
      setPreference(tx, { number, contact: message.contact, source: 'provider', optedOut: true, atMs: nowMs });
  }
  if (result.kind === 'held' && (result.scope === 'template' || result.scope === 'templates')) {
    const { scope, cause, error, retryAfterMs } = result;
    const subject = scope === 'template' ? heldTemplate(template(), tx.settings.numbers.get(number)) : '';
    const hold = { account: tx.session.accountOf(number), scope, subject, cause, code: error.code, sinceMs: nowMs };
    return () => placeHold(tx, { ...hold, probeAtMs: nowMs + (retryAfterMs ?? probeDelayMs(hold, nowMs)) });
  }
  const wasTaken = result.kind === 'accepted' || result.kind === 'sent';
  if (wasTaken && message.history.attempts.at(-1)?.why === 'probe' && template() !== '') {
    return () => reopenTemplate(tx, number, template(), true);
  }
  return undefined;
}

/** The scheduler reads HTTP replies itself, but only the store sees a webhook. */
function tellTheOwner(tx: Transaction, message: Message, number: string, outcome: Outcome | Receipt): void {
  if (outcome.kind !== 'throttled' && outcome.kind !== 'held') return;
  const ageMs = tx.nowMs - (message.history.attempts.at(-1)?.startedAtMs ?? tx.nowMs);
  tx.announce({ kind: 'trouble', number, outcome, ageMs });
}
