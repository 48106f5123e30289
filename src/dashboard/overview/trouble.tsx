import type { VNode } from 'preact';
import type { Status } from '../../monitor/schemas/status.js';
import { HoldNotice } from '../numbers/hold.js';
import { Notice } from '../ui/states.js';
import { figure, moment } from '../words/format.js';

const SHOWN = 4;

/** Holds first, since they are the usual reason for a late lane. */
export function Trouble({ status: { holds, alerts, totals } }: { status: Status }): VNode | null {
  const notices = [
    ...holds.map((hold) => <HoldNotice key={hold.message} hold={hold} />),
    ...alerts
      .filter(({ kind }) => kind === 'late')
      .map(({ tenant, lane, number, message, since }) => (
        <Notice key={`${tenant} ${lane} ${number}`} tone="warn" title={message}>
          <small>Since {moment(since)}</small>
        </Notice>
      )),
  ];
  if (notices.length === 0) return null;
  return (
    <section class="stack tight" aria-label="Alerts">
      {notices.slice(0, SHOWN)}
      {notices.length > SHOWN && (
        <details>
          <summary>More alerts ({figure(totals.alerts)} in all)</summary>
          <div class="stack tight">{notices.slice(SHOWN)}</div>
        </details>
      )}
    </section>
  );
}
