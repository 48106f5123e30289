import type { Message } from '../../../core/message.js';
import type { ProviderUpdate } from '../../../core/provider-update.js';
import { keywordOf } from '../../../core/stop-words.js';
import type { Transaction } from '../../../store/transaction.js';
import { noteOptOut } from '../../campaigns/queries/answers.js';
import { learnAliases } from '../../conversations/queries/people.js';
import { allowFallback } from '../../messages/queries/fallback.js';
import { recordPreference } from './opt-outs.js';

interface CustomerMessage {
  number: string;
  aliases: string[];
  /** When the customer wrote. */
  atMs: number;
  /** What they typed, or the label of the button that they tapped. */
  text?: string | undefined;
  /** That button's payload. */
  button?: string | undefined;
  /** The message of ours that it answers. */
  quoted?: Message | undefined;
}

/** For each new message from a customer, once its aliases have been learnt. */
export async function noteInbound(tx: Transaction, inbound: CustomerMessage): Promise<void> {
  const { number, aliases, atMs, text, button } = inbound;
  const [settings, [contact]] = [tx.settings.numbers.get(number), aliases];
  if (!settings || contact === undefined) return;
  await allowFallback(tx, number, contact);
  // A payload can stop, but only words that the person saw can give consent.
  const keyword = button && keywordOf(button, settings) === 'stop' ? 'stop' : text && keywordOf(text, settings);
  if (!keyword) return;
  const optedOut = keyword === 'stop';
  const isChange = await recordPreference(tx, { number, contact, source: 'keyword', optedOut, atMs });
  if (isChange && optedOut) await noteOptOut(tx, inbound);
}

/** The person stopped or resumed marketing in WhatsApp itself. */
export async function notePreference(
  tx: Transaction,
  number: string,
  { aliases, atMs, marketing }: Extract<ProviderUpdate, { kind: 'preference' }>,
): Promise<void> {
  await learnAliases(tx, [{ account: tx.session.accountOf(number), aliases }]);
  const [contact, optedOut] = [aliases[0] as string, marketing === 'stop'];
  const isChange = await recordPreference(tx, { number, contact, source: 'provider', optedOut, atMs });
  if (isChange && optedOut) await noteOptOut(tx, { number, aliases, atMs });
}
