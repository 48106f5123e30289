import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { MessageView } from '../../features/messages/schemas.js';
import type { Status } from '../../monitor/schemas/status.js';
import { announce } from '../data/announcements.js';
import { call, post } from '../data/api.js';
import { Confirm } from '../ui/confirm.js';
import { UnlessReadOnly } from '../ui/form.js';
import { counted, inWords } from '../words/format.js';
import { type Filters, scopeInWords } from './filters.js';

const RETRY = { verb: 'retry', done: 'queued again' };

/** What can be done to a message in each state. */
const ACTIONS = new Map(
  Object.entries({
    queued: { verb: 'cancel', done: 'cancelled', warning: 'What is cancelled is skipped, and not sent.' },
    failed: { ...RETRY, warning: 'What is sent cannot be called back.' },
    skipped: { ...RETRY, warning: 'This also sends what was cancelled or is out of date. It cannot be called back.' },
    unknown: { ...RETRY, warning: 'The first try may have arrived, so a person may get the same message twice.' },
  }),
);

export function MessageAction({ message: { id, to, state } }: { message: MessageView }): VNode | null {
  const action = ACTIONS.get(state);
  if (!action || !to) return null;
  const label = inWords(action.verb);
  return (
    <UnlessReadOnly>
      <Confirm
        key={state}
        label={label}
        question={`${label} this message?`}
        answer={`${label} it`}
        onConfirm={() => post(`v1/messages/${id}/${action.verb}`)}
      >
        {action.warning}
      </Confirm>
    </UnlessReadOnly>
  );
}

/** For all that a search matches, on every page of it. */
export function SearchActions({ filters }: { filters: Filters }): VNode {
  const states = filters.state ? [filters.state] : ['queued', 'failed'];
  return (
    <UnlessReadOnly>
      <div class="row">
        {states.map((state) => (
          <SearchAction key={JSON.stringify({ ...filters, state })} filters={filters} state={state} />
        ))}
      </div>
    </UnlessReadOnly>
  );
}

function SearchAction({ filters, state }: { filters: Filters; state: string }): VNode | null {
  const [found, setFound] = useState({ count: 0, until: '' });
  const action = ACTIONS.get(state);
  if (!action) return null;
  const { verb, done, warning } = action;
  const send = (more: object): Promise<{ count: number }> =>
    post(`v1/messages/${verb}`, { ...filters, state, ...more });

  /** The server's time goes with the count, so that what is queued after the question is left alone. */
  async function prepare(): Promise<boolean> {
    const { at: until } = await call<Status>('v1/status');
    const { count } = await send({ until, dryRun: true });
    setFound({ count, until });
    if (count === 0) announce(`This search has no ${state} message to ${verb}.`);
    return count > 0;
  }

  async function act(): Promise<void> {
    const { count } = await send({ until: found.until });
    announce(`${counted(count, 'message')} ${done}.`);
  }

  return (
    <Confirm
      label={`${inWords(verb)} the ${state}`}
      question={`${inWords(verb)} ${counted(found.count, `${state} message`)}?`}
      answer={`${inWords(verb)} ${counted(found.count, 'message')}`}
      prepare={prepare}
      onConfirm={act}
    >
      {scopeInWords(filters)} {warning}
    </Confirm>
  );
}
