import type { Lane } from '../../../core/words.js';
import { type Styled, styled } from './text.js';

const STYLE_OF_LANE = { critical: 'magenta', interactive: 'green', bulk: 'cyan' } as const;

export function inLaneColour(lane: Lane, text: string = lane): Styled {
  return styled(STYLE_OF_LANE[lane], text);
}
