import type { VNode } from 'preact';
import type { HoldStatus } from '../../monitor/schemas/status.js';
import { Notice } from '../ui/states.js';
import { moment } from '../words/format.js';

export function HoldNotice({ hold }: { hold: HoldStatus }): VNode {
  return (
    <Notice tone="bad" title={hold.message}>
      <small>Since {moment(hold.since)}</small>
    </Notice>
  );
}
