import { numbersOfAccount, numbersWithId } from './lookups.js';
import { lastAttemptMs, type Message } from './message.js';
import type { HoldScope, Outcome, ProviderError } from './outcome.js';
import type { NumberSettings, Settings } from './settings.js';
import type { Lane } from './words.js';

// The rules of holds. The dispatcher applies them to accounts and numbers, and the store to templates.

const FIRST_PROBE_MS = 1000;
const SLOWEST_PROBE_MS = 15_000;
/** The provider reads repeated tries against a spam limit or a paused template as more of the same. */
const CAUTIOUS_PROBE_MS = 60_000;
const LONGEST_WAIT_IN_PROBES = 10;
/** Longer than a prompt webhook takes. */
const OUTDATED_MS = 10_000;
const LONGEST_CONFIRMATION_MS = 60_000;
const SPAM_LIMITS = ['messaging_limit', 'outreach_restricted'];

/** The causes that fairlane finds by itself. The others come from the provider's error table. */
export const OUTAGE = 'outage';
export const ACCOUNT_THROTTLED = 'account_throttled';
/** Campaigns pause for this cause, and resume when the provider reinstates the template. */
export const TEMPLATE_PAUSED = 'template_paused';

/** A `waba` is a WhatsApp Business Account. `outreach` is all that a number sends but its replies. */
const SCOPES = {
  account: { on: 'account', replies: true, name: ({ account }) => `account ${account}` },
  waba: { on: 'waba', replies: true, name: ({ subject }) => `WhatsApp Business Account ${subject}` },
  waba_outreach: {
    on: 'waba',
    replies: false,
    name: ({ subject }) => `all but the replies of WhatsApp Business Account ${subject}`,
  },
  number: { on: 'number', replies: true, name: ({ subject }) => `number ${subject}` },
  outreach: { on: 'number', replies: false, name: ({ subject }) => `all but the replies of number ${subject}` },
  template: {
    on: 'template',
    replies: true,
    name: ({ account, subject }) => (subject ? `template ${subject}` : `a template of account ${account}`),
  },
  templates: { on: 'template', replies: true, name: ({ account }) => `the templates of account ${account}` },
} as const satisfies Record<
  string,
  { on: string; replies: boolean; name(hold: { account: string; subject: string }): string }
>;

export const HOLD_SCOPES = Object.keys(SCOPES) as (keyof typeof SCOPES)[];

export interface HoldName {
  account: string;
  scope: keyof typeof SCOPES;
  /** A number's name, a WABA's id or a `heldTemplate`. Empty for `account` and `templates`. */
  subject: string;
}

export const holdKey = ({ account, scope, subject }: HoldName): string => `${account} ${scope} ${subject}`;

/** A stop that the provider caused. It keeps the messages, and lets one through now and then to probe. */
export interface Hold extends HoldName {
  cause: string;
  code: number | null;
  sinceMs: number;
}

/** A hold, and when a message may next test it. */
export interface ProbedHold {
  hold: Hold;
  /** `Infinity` while a probe is out. */
  probeAtMs: number;
}

/** What the rules need to know of a number. */
export type HeldNumber = Pick<NumberSettings, 'name' | 'account'> & Partial<Pick<NumberSettings, 'wabaId' | 'token'>>;

/** The hold that a refusal calls for. `lane` and `template` are those of the refused message, if there was one. */
export function holdFor(
  { scope, cause, error }: { scope: HoldScope; cause: string; error: ProviderError },
  number: HeldNumber,
  { lane, template = '' }: { lane?: Lane | undefined; template?: string | undefined },
  nowMs: number,
): Hold {
  const held = heldScope(scope, number, lane === 'interactive');
  const subjects = { account: '', waba: number.wabaId ?? '', number: number.name, template: '' };
  const subject = held === 'template' ? heldTemplate(template, number) : subjects[SCOPES[held].on];
  return { account: number.account, scope: held, subject, cause, code: error.code, sinceMs: nowMs };
}

function heldScope(scope: HoldScope, { token, wabaId }: HeldNumber, wasReply: boolean): Hold['scope'] {
  if (scope === 'token') return token === undefined ? 'account' : 'number';
  if (scope !== 'waba') return scope;
  // Replies are free, so they often go when nothing else does. They are held only once one has failed itself.
  if (wabaId === undefined) return wasReply ? 'number' : 'outreach';
  return wasReply ? 'waba' : 'waba_outreach';
}

export function isOnOneNumber({ scope }: HoldName): boolean {
  return SCOPES[scope].on === 'number';
}

export function isOnTemplates({ scope }: HoldName): boolean {
  return SCOPES[scope].on === 'template';
}

/** Whether the hold bears on anything that the number sends. */
export function coversNumber({ account, scope, subject }: HoldName, number: HeldNumber): boolean {
  const { on } = SCOPES[scope];
  return (
    account === number.account &&
    (on !== 'number' || subject === number.name) &&
    (on !== 'waba' || subject === number.wabaId)
  );
}

/** Whether the hold stops a lane's messages on the number. `templates` are the `templateSubject`s that they use. */
export function covers(hold: HoldName, number: HeldNumber, lane: Lane, templates: readonly string[] = []): boolean {
  if (!coversNumber(hold, number)) return false;
  if (hold.scope === 'template') return templates.some((template) => heldTemplate(template, number) === hold.subject);
  return hold.scope === 'templates' ? templates.length > 0 : lane !== 'interactive' || SCOPES[hold.scope].replies;
}

/** False once its account, number or WABA has been removed, or its number has moved to another account. */
export function stillApplies(hold: HoldName, { accounts, numbers }: Settings): boolean {
  const { on } = SCOPES[hold.scope];
  if (on === 'waba') return numbersWithId(numbers, hold.subject).some((number) => coversNumber(hold, number));
  // A template that was held while its WABA was not known is held under another subject once it is.
  if (hold.scope === 'template' && !hold.subject.includes('@'))
    return numbersOfAccount(numbers, hold.account).some(({ wabaId }) => wabaId === undefined);
  return on === 'number' ? numbers.get(hold.subject)?.account === hold.account : accounts.has(hold.account);
}

/**
 * A webhook can come hours after its attempt began. Its refusal then says nothing of a fault that a later attempt has
 * got past, nor of today's pace unless the message is throttled for the second time running. `deliveredMs` is the start
 * of the latest like attempt that was delivered.
 */
export function isOutdated(refusal: Outcome, message: Message, deliveredMs: number, nowMs: number): boolean {
  if (refusal.kind !== 'throttled' || refusal.scope !== 'number')
    return lastAttemptMs(message) < deliveredMs - OUTDATED_MS;
  return lastAttemptMs(message) < nowMs - OUTDATED_MS && message.history.attempts.at(-2)?.outcome !== 'throttled';
}

/**
 * Where the provider takes a message and refuses it by webhook, an accepted probe proves nothing at first. This is how
 * long it must go unrefused, if the last refusal came `ageMs` after its attempt.
 */
export function confirmationMs(ageMs: number): number {
  const steps = Math.max(1, Math.ceil((2 * ageMs) / OUTDATED_MS));
  return Math.min(LONGEST_CONFIRMATION_MS, steps * OUTDATED_MS);
}

/** Probes thin out as a hold gets older. */
export function probeDelayMs(hold: Hold, nowMs: number): number {
  if (isOnTemplates(hold) || SPAM_LIMITS.includes(hold.cause)) return CAUTIOUS_PROBE_MS;
  return Math.min(SLOWEST_PROBE_MS, Math.max(FIRST_PROBE_MS, (nowMs - hold.sinceMs) / 4));
}

/**
 * How long after the next probe a bulk message looks at its template's hold again, if `before` others have been put off
 * for that probe. A few stay close, to be probes. The end of the hold wakes the rest, so they are seldom rewritten.
 */
export function afterProbeMs(before: number): number {
  return Math.min(before, LONGEST_WAIT_IN_PROBES) * CAUTIOUS_PROBE_MS;
}

export function describeHold(hold: HoldName): string {
  return SCOPES[hold.scope].name(hold);
}

export function templateSubject(template: { name: string; language: string }): string {
  return `${template.name}:${template.language}`;
}

/** A template belongs to one WhatsApp Business Account, and another of the same portfolio may have its namesake. */
export function heldTemplate(template: string, number: Pick<HeldNumber, 'wabaId'> | undefined): string {
  return number?.wabaId === undefined ? template : `${template}@${number.wabaId}`;
}
