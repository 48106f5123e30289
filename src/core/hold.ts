import type { HoldScope } from './outcome.js';
import type { NumberSettings, Settings } from './settings.js';
import type { Lane } from './words.js';

const FIRST_PROBE_MS = 1000;
const SLOWEST_PROBE_MS = 15_000;

/** The causes that fairlane finds by itself. The others come from the provider's error table. */
export const OUTAGE = 'outage';
export const ACCOUNT_THROTTLED = 'account_throttled';

/** A stop on an account, a number or a template. It keeps the messages, and lets one through now and then to probe. */
export interface Hold {
  /** A hold on a `token` is one on whichever of the two owns the token. */
  scope: Exclude<HoldScope, 'token'>;
  account: string;
  /** The number for `number` and `outreach`, a `heldTemplate` for `template`, else empty. */
  subject: string;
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

export function stops({ hold }: ProbedHold, lane: Lane): boolean {
  return coversLane(hold, lane);
}

export function coversLane(hold: Hold, lane: Lane): boolean {
  return hold.scope !== 'outreach' || lane !== 'interactive';
}

export function isOnOneNumber({ scope }: Hold): boolean {
  return scope === 'number' || scope === 'outreach';
}

/** False once its account or number has been removed, or its number has moved to another account. */
export function stillApplies(hold: Hold, { accounts, numbers }: Settings): boolean {
  return isOnOneNumber(hold) ? numbers.get(hold.subject)?.account === hold.account : accounts.has(hold.account);
}

/** Probes thin out as a hold gets older. */
export function probeDelayMs(hold: Hold, nowMs: number): number {
  // The provider reads repeated tries against a spam limit or a paused template as more of the same.
  if (hold.scope === 'outreach' || hold.scope === 'template' || hold.scope === 'templates') return 60_000;
  return Math.min(SLOWEST_PROBE_MS, Math.max(FIRST_PROBE_MS, (nowMs - hold.sinceMs) / 4));
}

export function templateSubject(template: { name: string; language: string }): string {
  return `${template.name}:${template.language}`;
}

/** A template belongs to one WhatsApp Business Account, and another of the same portfolio may have its namesake. */
export function heldTemplate(template: string, number: Pick<NumberSettings, 'wabaId'> | undefined): string {
  return number?.wabaId === undefined ? template : `${template}@${number.wabaId}`;
}

/** Campaigns pause for this cause, and resume when the provider reinstates the template. */
export const TEMPLATE_PAUSED = 'template_paused';
