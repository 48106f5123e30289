import type { VNode } from 'preact';
import type { FailureStatus } from '../../monitor/schemas/status.js';
import { withQuery } from '../data/api.js';
import { percent } from '../words/format.js';
import { reasonOf } from '../words/reasons.js';

/** The share of the last five minutes, as a link to the failed messages that match `filters`. */
export function FailedShare({ of, filters }: { of: FailureStatus; filters: Record<string, string> }): VNode {
  const { failed, total, share, reasons } = of;
  if (!reasons[0]) return <>–</>;
  return (
    <a
      class="bad"
      href={withQuery('#/messages', { ...filters, state: 'failed' })}
      title={reasonOf(reasons[0].reason).name}
    >
      {share < 0.01 ? 'Under 1%' : percent(failed, total)}
    </a>
  );
}
