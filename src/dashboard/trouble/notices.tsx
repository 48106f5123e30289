import type { VNode } from 'preact';
import type { Status } from '../../monitor/schemas/status.js';
import { useStatus } from '../data/status.js';
import type { Scope } from '../pauses/buttons.js';
import { Notice } from '../ui/states.js';
import { figure, moment } from '../words/format.js';
import { type Problem, problemsIn } from './problems.js';

const SHOWN = 4;

function problemsAbout({ tenant, number, lane }: Scope, status: Status): Problem[] {
  const ofTenant = status.caller.numbers.flatMap(({ name, tenants }) => (tenants.includes(tenant ?? '') ? name : []));
  const isUsed = (name: string): boolean => (number ? name === number : !tenant || ofTenant.includes(name));
  const held = status.numbers.flatMap(({ name, holds }) => (isUsed(name) ? holds.map(({ message }) => message) : []));
  const agree = (one?: string | null, other?: string | null): boolean => !one || !other || one === other;
  return problemsIn({ ...status, holds: status.holds.filter(({ message }) => held.includes(message)) }).filter(
    ({ scope }) =>
      scope && agree(scope.tenant, tenant) && agree(scope.lane, lane) && (!scope.number || isUsed(scope.number)),
  );
}

/** All that is wrong or, with `about`, what keeps that tenant, number or lane from sending. */
export function Trouble({ about }: { about?: Scope }): VNode | null {
  const status = useStatus();
  const problems = about ? problemsAbout(about, status) : problemsIn(status);
  const { alerts, totals } = status;
  const notices = problems.map(({ key, tone, title, advice, since, buttons }) => (
    <Notice key={key} tone={tone} title={title} action={buttons && <div class="row">{buttons}</div>}>
      {advice} {since && <small>Since {moment(since)}.</small>}
    </Notice>
  ));
  if (notices.length === 0) return null;
  return (
    <section class="stack tight" aria-label="Alerts">
      {notices.slice(0, SHOWN)}
      {notices.length > SHOWN && (
        <details>
          <summary>{notices.length - SHOWN} more</summary>
          <div class="stack tight">{notices.slice(SHOWN)}</div>
        </details>
      )}
      {!about && totals.alerts > alerts.length && (
        <small>Only the gravest of {figure(totals.alerts)} alerts are shown.</small>
      )}
    </section>
  );
}
