import type { Block } from '../campaign.js';
import type { SkipReason, WaitReason } from '../words.js';

/** Why a message that the scheduler has chosen does not leave. */
export type Verdict =
  | { kind: 'skip'; reason: SkipReason }
  | { kind: 'fail'; reason: string }
  /** This message waits, and the rest of its stream goes on. */
  | { kind: 'postpone'; reason: WaitReason; untilMs: number }
  /** The whole stream waits. */
  | { kind: 'block'; block: Block };
