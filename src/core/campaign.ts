import { columnsOf } from './fill.js';
import { lastAttemptMs, type Message } from './message.js';
import { type SendWindow, windowOpensAtMs } from './send-window.js';
import { DAY_MS } from './time.js';
import type { CampaignState, SkipReason, WaitReason } from './words.js';

export const DEFAULT_CAMPAIGN_LIFE_MS = 30 * DAY_MS;

/** Stands for the node of an upload that was given up. */
export const NOBODY = '';

export const LEFT_OUT_REASONS = ['rejected', 'duplicate'] as const;
export type LeftOutReason = (typeof LEFT_OUT_REASONS)[number];

export interface CampaignPause {
  cause: string;
  code: number | null;
  message: string;
  /** The campaign resumes when the provider reinstates this template. */
  template?: string;
}

/** It is shared through a cache, so a change makes a copy. */
export interface Campaign {
  id: number;
  tenant: string;
  number: string;
  name: string;
  /** `scheduled` is never stored: it is `running` before `sendAtMs`. */
  state: Exclude<CampaignState, 'scheduled'>;
  /** With `{{column}}` placeholders. */
  content: unknown;
  /** What stands in for an empty cell, by column. */
  defaults?: Record<string, string>;
  /** More columns, whose cells follow the content's own in each row. */
  keep?: string[];
  /** Of the request, to tell a repeat from a reuse of its idempotency key. */
  fingerprint?: string;
  createdAtMs: number;
  sendAtMs?: number;
  expiresAtMs?: number;
  sendWindow?: SendWindow;
  /** Messages a second, over all its streams. May be below 1. */
  rate?: number;
  startedAtMs?: number;
  finishedAtMs?: number;
  /** Why fairlane paused it. Absent when a person did. */
  pause?: CampaignPause;
  /** Only the admin can lift this. It outlasts a finish, so that a retry is no way round it. */
  pausedByAdmin?: true;
  /** Someone has seen this many opt-outs and resumed it, so they no longer count towards a pause. */
  optOutsAtResume?: number;
  /** When fairlane's own pause last ended. */
  resumedAtMs?: number;
  /** The state that the last event reported. */
  announced?: CampaignState;
  /** Its rows all have message ids above this. */
  rowsAfterId: number;
  /** The same for the latest upload that added anybody. */
  lastFileAfterId?: number;
  /** The rows of its files that did not become messages. */
  leftOut?: Record<LeftOutReason, number>;
  /** Those that its rows use: several, if a column gives the name or the language. */
  templates?: { name: string; language: string }[];
  /** An upload is being written by this node. Its rows are those after this message id, and go if the node does. */
  importing?: { node: string; afterId: number; rowsBefore: number };
  /** Names the file that was put last. Another node may still hold an earlier one. */
  fileId?: string;
  /** A draft whose rows are still being removed. */
  deleted?: true;
}

/** The columns of a row's stored values, in order. */
export function storedColumnsOf({ content, keep = [] }: Campaign): string[] {
  return [...columnsOf(content), ...keep];
}

export function campaignStateAt(campaign: Campaign, nowMs: number): CampaignState {
  return campaign.state === 'running' && (campaign.sendAtMs ?? 0) > nowMs ? 'scheduled' : campaign.state;
}

/** Its failure, which may be reported hours later, then says nothing of whether the campaign has been mended. */
export function wentBeforeResume({ resumedAtMs = 0 }: Campaign, row: Message): boolean {
  return lastAttemptMs(row) < resumedAtMs;
}

/** No row is due before this. */
export function startOf(campaign: Campaign | undefined): number {
  return Math.max(campaign?.startedAtMs ?? 0, campaign?.sendAtMs ?? 0);
}

export function deadlineOf({ expiresAtMs, sendAtMs, startedAtMs }: Campaign): number | undefined {
  if (expiresAtMs !== undefined || startedAtMs === undefined) return expiresAtMs;
  return Math.max(startedAtMs, sendAtMs ?? 0) + DEFAULT_CAMPAIGN_LIFE_MS;
}

/** Why a campaign's queued rows will never go. They count as skipped at once, and are rewritten at leisure. */
export function skipReasonOf(campaign: Campaign, nowMs: number): SkipReason | undefined {
  if (campaign.state === 'cancelled') return 'cancelled';
  return campaign.state !== 'draft' && nowMs >= (deadlineOf(campaign) ?? Infinity) ? 'expired' : undefined;
}

/** A wait of a whole stream. Without `untilMs`, it lasts until something changes. */
export interface Block {
  reason: WaitReason;
  untilMs?: number;
}

/** What keeps a campaign's rows in one time zone from going now. */
export function campaignBlock(campaign: Campaign, timeZone: string, nowMs: number): Block | undefined {
  if (campaign.state === 'draft') return { reason: 'scheduled' };
  if (campaign.state !== 'running' || skipReasonOf(campaign, nowMs)) return { reason: 'paused' };
  if ((campaign.sendAtMs ?? 0) > nowMs) return { reason: 'scheduled', untilMs: campaign.sendAtMs };
  if (!campaign.sendWindow) return undefined;
  const untilMs = windowOpensAtMs(campaign.sendWindow, zoneOf(campaign.sendWindow, timeZone), nowMs);
  return untilMs > nowMs ? { reason: 'send_window', untilMs } : undefined;
}

/** A row's own zone, where the window follows a column. */
export function zoneOf(window: SendWindow, rowZone: string): string {
  return (window.timeZoneColumn && rowZone) || window.timeZone || 'UTC';
}
