import { type Static, Type } from '@sinclair/typebox';
import { WAIT_REASONS } from '../../core/words.js';
import { MessageView } from '../../features/messages/schemas.js';
import { Nullable, Time } from '../../schema/common.js';
import { oneOf } from '../../schema/scalars.js';

export const Explanation = Type.Object({
  id: Type.String(),
  message: MessageView,
  content: Type.Unknown({ description: 'As sent, with a campaign’s columns filled in. Null once it is erased.' }),
  summary: Type.String({ description: 'What became of it, and what it mostly waited for' }),
  whyLane: Type.String(),
  whySlot: Nullable(Type.String({ description: 'Why its last attempt got a slot. Null before the first.' })),
  waitedMs: Type.Integer({ description: 'All the time that it has spent queued' }),
  waits: Type.Array(
    Type.Object({
      reason: oneOf([...WAIT_REASONS, 'stopped'], { description: '`stopped`: no node was sending for its account' }),
      ms: Type.Integer(),
      text: Type.String(),
    }),
    { description: 'Longest first. They add up to waitedMs.' },
  ),
  timeline: Type.Array(
    Type.Object({
      at: Time,
      event: Type.String({ description: 'A state, or an attempt’s outcome' }),
      text: Type.String(),
    }),
  ),
});
export type Explanation = Static<typeof Explanation>;
