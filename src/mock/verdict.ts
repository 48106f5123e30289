import type { Refusal } from './errors.js';
import type { LedgerEntry } from './ledger.js';
import { checkMessage, mediaIdOf } from './message-checks.js';
import { checkNumberCanSend, wabaIdOf } from './numbers.js';
import type { Person } from './people.js';
import type { Provider } from './provider.js';
import { checkTemplate } from './template-checks.js';
import type { TemplateDefinition } from './templates.js';

export type Verdict = Refusal | { person: Person; lateErrorCode: number | undefined };

/** What Meta finds out only after it has answered 200. */
const LATE_CODES = new Set([131047, 131048, 131050, 131053]);

export const OVER_THROUGHPUT: Refusal = { code: 130429, details: 'This number is sending faster than its throughput.' };
const OVER_PAIR_RATE: Refusal = { code: 131056, details: 'Too many messages to this recipient in a short time.' };

/** Decides an authenticated send, and uses up the allowances that it takes. */
export function judge(provider: Provider, entry: LedgerEntry): Verdict {
  const { options, limits, people, media } = provider;
  const refusal = checkRequest(provider, entry);
  if (refusal) return refusal;
  if (!limits.takeThroughput(options, entry)) return OVER_THROUGHPUT;
  const person = people.addressedBy(entry, options);
  if (!limits.takePair(options, entry, person.key)) return OVER_PAIR_RATE;

  const failure =
    media.checkUse(options, mediaIdOf(entry.body), entry.phoneNumberId) ?? checkDelivery(provider, entry, person);
  const isInReply = failure && (!LATE_CODES.has(failure.code) || options.refuseInReply?.includes(failure.code));
  return isInReply ? failure : { person, lateErrorCode: failure?.code };
}

export function definitionFor({ options, templates }: Provider, entry: LedgerEntry): TemplateDefinition | undefined {
  const { name, language } = entry.body.template;
  return templates.find(options, { wabaId: wabaIdOf(options, entry.phoneNumberId), name, language: language.code });
}

function checkRequest(provider: Provider, entry: LedgerEntry): Refusal | undefined {
  const { options, templates } = provider;
  const refusal = checkNumberCanSend(options, entry.phoneNumberId) ?? checkMessage(entry, options);
  if (refusal || entry.body.type !== 'template') return refusal;
  return checkTemplate(entry, definitionFor(provider, entry), templates, options);
}

function checkDelivery(provider: Provider, entry: LedgerEntry, person: Person): Refusal | undefined {
  const { options, limits, people } = provider;
  const { phoneNumberId, body, atMs } = entry;
  if (isMarketing(provider, entry) && people.hasStopped(phoneNumberId, person)) return { code: 131050 };
  if (people.isInWindow(phoneNumberId, person, atMs)) return undefined;
  // A category on a free-form message makes it a Direct Send, which needs no window.
  if (options.enforceWindow && body.type !== 'template' && body.category === undefined) return { code: 131047 };
  return limits.takeDailyRecipient(options, atMs, person.key) ? undefined : { code: 131048 };
}

/** A template that the mock has no definition of might be a login code, so it is not taken for marketing. */
function isMarketing(provider: Provider, entry: LedgerEntry): boolean {
  if (entry.endpoint === 'marketing_messages') return true;
  const definition = entry.body.type === 'template' ? definitionFor(provider, entry) : undefined;
  return definition !== undefined && (definition.category ?? 'MARKETING') === 'MARKETING';
}
