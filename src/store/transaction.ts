import type { StreamKey } from '../core/scheduler/parts.js';
import type { Settings } from '../core/settings.js';
import type { Database } from './database.js';
import type { Front, Notice } from './notices.js';
import { CountChanges } from './records/counts.js';
import { Outgoing } from './records/outbox.js';
import type { Session } from './session.js';

/** One group commit in the making. What it gathers is written last, and announced only if the commit succeeds. */
export class Transaction {
  readonly notices: Notice[] = [];
  readonly counts = new CountChanges();
  readonly outgoing = new Outgoing();
  /** These claim nothing, so they go to the scheduler at once, without waiting for the commit. */
  readonly fronts: Front[] = [];
  /** Streams in which something was queued. */
  readonly ready = new Map<number, StreamKey>();
  /** Urgent streams with a new message, which may begin its attempt in this same commit. */
  readonly urgent = new Set<number>();
  /** Changes to the session that must not outlive a rollback. */
  readonly afterCommit: (() => void)[] = [];

  constructor(
    readonly db: Database,
    readonly session: Session,
    public nowMs: number,
  ) {}

  get settings(): Settings {
    return this.session.settings;
  }

  announce(notice: Notice): void {
    this.notices.push(notice);
  }
}
