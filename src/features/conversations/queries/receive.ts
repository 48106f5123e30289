// What the provider's webhooks mean for a conversation.
import { formatId } from '../../../core/ids.js';
import { addressOf, type Message } from '../../../core/message.js';
import type { InboundUpdate, ProviderUpdate } from '../../../core/provider-update.js';
import type { NumberSettings } from '../../../core/settings.js';
import { isoTime } from '../../../core/time.js';
import { asObject } from '../../../schema/json.js';
import { ANY_ID, idsWithProviderIds } from '../../../store/messages/search.js';
import { selectMessages } from '../../../store/messages/select.js';
import { merged, URGENT } from '../../../store/procedure.js';
import type { Transaction } from '../../../store/transaction.js';
import { isUserId } from '../../../whatsapp/recipient.js';
import { noteAnswer } from '../../campaigns/queries/answers.js';
import { noteInbound } from '../../consent/queries/inbound.js';
import { emitEvent } from '../../events/queries/log.js';
import type { InboundEvent, InboundResult } from '../schemas.js';
import { type Inbound, isRepeat, takeInbound } from './inbound.js';
import { learnAliases, People } from './people.js';
import { keep } from './received.js';
import { inRounds, lockSubjects, type Subject } from './rounds.js';
import { CLOCK_MARGIN_MS, EVERY_TENANT, skipTheRest, takeOver } from './takeovers.js';
import { Windows } from './windows.js';

/** Most quotes are of a recent message. The wider search covers up to 30 million, in a few milliseconds. */
const BLOCKS_SEARCHED = [64, 8192];

export type CustomerUpdate = Extract<ProviderUpdate, { kind: 'inbound' | 'call' | 'echo' }>;

export async function receive(tx: Transaction, number: NumberSettings, update: CustomerUpdate): Promise<void> {
  switch (update.kind) {
    case 'inbound':
      return receiveMessage(tx, number, update);
    case 'call':
      await takeInbound(tx, { number: number.name, ...update });
      return;
    case 'echo':
      return receiveEcho(tx, number, update);
  }
}

async function receiveMessage(tx: Transaction, settings: NumberSettings, update: InboundUpdate): Promise<void> {
  const { name: number, account } = settings;
  const { aliases, atMs, providerId = null, profileName = null, opensWindow } = update;
  if (opensWindow) {
    if ((await takeInbound(tx, { number, ...update })).duplicate) return;
  } else {
    if (await isRepeat(tx, { number, ...update })) return;
    await learnAliases(tx, [{ account, aliases }]);
  }
  const quoted = await quotedIn(tx, number, update);
  const contact = aliases[0] as string;
  const message = asObject(update.message) as InboundEvent['message'];
  const readers = readersOf(tx, settings, quoted);
  if (opensWindow) {
    if (message.type !== 'reaction') await creditCampaign(tx, settings, update, quoted, [...readers.keys()]);
    await noteInbound(tx, { number, ...update, quoted });
  }

  const kept = { number, contact, providerId, profileName, message, writtenAtMs: atMs, inConversation: opensWindow };
  const id = formatId('inb', await keep(tx, kept, readers));
  const from = { number, from: addressOf(contact), userId: aliases.find(isUserId) ?? null, profileName };
  for (const [tenant, inReplyTo] of readers) {
    const event: InboundEvent = { id, ...from, at: isoTime(atMs), messageId: providerId, inReplyTo, message };
    emitEvent(tx, tenant, 'inbound', event, contact);
  }
}

async function creditCampaign(
  tx: Transaction,
  { name, account }: NumberSettings,
  update: InboundUpdate,
  quoted: Message | undefined,
  readers: string[],
) {
  const { atMs, text = '', button } = update;
  const contact = update.aliases[0] as string;
  const aliases = (await People.load(tx, [contact])).namesOf(account, contact);
  await noteAnswer(tx, { number: name, aliases, atMs, quoted, text, button: button && text, readers });
}

async function quotedIn(tx: Transaction, number: string, { quotedId }: InboundUpdate): Promise<Message | undefined> {
  if (quotedId === undefined) return undefined;
  for (const blocks of BLOCKS_SEARCHED) {
    const { ids, horizon } = await idsWithProviderIds(tx.db, [quotedId], { after: 0, before: ANY_ID }, blocks);
    const quoted = (await selectMessages(tx, ids)).find(
      ({ stream, history }) =>
        tx.session.streams.get(stream).number === number &&
        history.attempts.some(({ providerId }) => providerId === quotedId),
    );
    if (quoted || horizon === undefined) return quoted;
  }
  return undefined;
}

/** The number's first tenant reads every message. Another reads those that answer its own, and only it learns which. */
function readersOf(tx: Transaction, { tenants }: NumberSettings, quoted: Message | undefined) {
  const readers = new Map<string, InboundEvent['inReplyTo']>(tenants.slice(0, 1).map((tenant) => [tenant, null]));
  if (!quoted) return readers;
  const { tenant, campaign } = tx.session.streams.get(quoted.stream);
  const inReplyTo = { message: formatId('msg', quoted.id), campaign: campaign ? formatId('cmp', campaign) : null };
  return tenants.includes(tenant) ? readers.set(tenant, inReplyTo) : readers;
}

/** Staff answered from the Business app, and the customer sees one chat, so no tenant's bot must. */
async function receiveEcho(tx: Transaction, { name: number, account }: NumberSettings, echo: CustomerUpdate) {
  if (await isRepeat(tx, { number, ...echo })) return;
  await learnAliases(tx, [{ account, aliases: echo.aliases }]);
  const conversation = { number, contact: echo.aliases[0] as string };
  // A late echo says nothing about what the customer has asked since.
  if (echo.atMs < (await Windows.load(tx, [conversation])).lastInboundMs(conversation)) return;
  const atMs = echo.atMs < tx.nowMs - CLOCK_MARGIN_MS ? echo.atMs : tx.nowMs;
  const { rest } = await takeOver(tx, { ...conversation, tenant: EVERY_TENANT }, atMs);
  if (rest) tx.later(skipTheRest, rest);
}

/** From a host that takes the provider's webhooks itself. It has the message, so there is no event. */
export const inbound = merged(async (tx, reports: Inbound[]): Promise<InboundResult[]> => {
  const subjectOf = ({ number, aliases }: Inbound): Subject => ({ accounts: [tx.session.accountOf(number)], aliases });
  await lockSubjects(tx, reports.map(subjectOf));
  return inRounds(tx, reports, subjectOf, (report) => takeReport(tx, report));
}, URGENT);

async function takeReport(tx: Transaction, report: Inbound): Promise<InboundResult> {
  const { number, aliases, providerId, atMs = tx.nowMs } = report;
  const result = await takeInbound(tx, report);
  if (result.duplicate) return result;
  await noteInbound(tx, { number, aliases, atMs });
  const settings = tx.settings.numbers.get(number);
  if (providerId === undefined || !settings) return result;
  // Its id is what a read receipt needs.
  const known = { number, contact: aliases[0] as string, providerId, writtenAtMs: atMs, inConversation: true };
  await keep(tx, { ...known, profileName: null, message: null }, readersOf(tx, settings, undefined));
  return result;
}
