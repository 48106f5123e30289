import type { VNode } from 'preact';
import type { Status } from '../../monitor/schemas/status.js';
import { useStatus } from '../data/status.js';
import type { Scope } from '../pauses/buttons.js';
import { Notice } from '../ui/states.js';
import { moment } from '../words/format.js';
import { type Problem, problemsIn } from './problems.js';

const SHOWN = 4;

function bearsOn({ scope }: Problem, about: Scope): boolean {
  const fields = ['tenant', 'number', 'lane'] as const;
  return (
    scope !== undefined && fields.every((field) => !scope[field] || !about[field] || scope[field] === about[field])
  );
}

function narrowed(status: Status, { number }: Scope): Status {
  return number ? { ...status, holds: status.numbers.find(({ name }) => name === number)?.holds ?? [] } : status;
}

/** All that is wrong or, with `about`, what keeps that tenant, number or lane from sending. */
export function Trouble({ about }: { about?: Scope }): VNode | null {
  const status = useStatus();
  const problems = about
    ? problemsIn(narrowed(status, about)).filter((problem) => bearsOn(problem, about))
    : problemsIn(status);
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
    </section>
  );
}
