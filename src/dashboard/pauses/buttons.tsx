import type { VNode } from 'preact';
import { LANES } from '../../core/words.js';
import type { PauseRequest, PauseView } from '../../features/pauses/schemas.js';
import type { Status } from '../../monitor/schemas/status.js';
import { post, remove } from '../data/api.js';
import { useStatus } from '../data/status.js';
import { Confirm } from '../ui/confirm.js';
import { ActionButton, UnlessReadOnly } from '../ui/form.js';
import { counted, sum } from '../words/format.js';

export type Scope = Partial<Pick<PauseView, 'tenant' | 'number' | 'lane'>>;

/** The pauses of exactly this scope. A lost answer, or two people, can make several. */
export function pausesOf({ pauses }: Status, { tenant = null, number = null, lane = null }: Scope): PauseView[] {
  return pauses.filter((pause) => pause.tenant === tenant && pause.number === number && pause.lane === lane);
}

/** Whether some pause stops all of this tenant's, or this number's, messages. */
export function isPaused({ pauses, caller }: Status, { tenant = caller.tenant, number = null }: Scope): boolean {
  return pauses.some((each) => !each.lane && (each.tenant ?? tenant) === tenant && (each.number ?? number) === number);
}

const pause = (request: PauseRequest): Promise<unknown> => post('v1/pauses', request);

/** It ends all that the key may end, so that one press is enough. */
export function ResumeButton({ pauses, what }: { pauses: PauseView[]; what?: string }): VNode {
  const { admin } = useStatus().caller;
  const own = pauses.filter(({ by }) => admin || by === 'tenant');
  return (
    <UnlessReadOnly>
      {own.length > 0 && (
        <ActionButton look="primary" does={() => Promise.all(own.map(({ id }) => remove(`v1/pauses/${id}`)))}>
          Resume {what}
        </ActionButton>
      )}
    </UnlessReadOnly>
  );
}

/** Pause, or Resume once it is paused. `what` follows the verb. */
export function PauseButton({ what, ...scope }: PauseRequest & { what?: string }): VNode {
  const status = useStatus();
  const pauses = pausesOf(status, { ...scope, tenant: scope.tenant ?? status.caller.tenant });
  if (pauses.length > 0) return <ResumeButton pauses={pauses} what={what} />;
  return (
    <UnlessReadOnly>
      <ActionButton does={() => pause(scope)}>Pause {what}</ActionButton>
    </UnlessReadOnly>
  );
}

/** It asks first, since a login code may expire while it waits. The pause's notice has the button that ends it. */
export function PauseEverything(): VNode | null {
  const status = useStatus();
  if (isPaused(status, {})) return null;
  const queued = sum(LANES.map((lane) => status.lanes[lane].queued));
  return (
    <UnlessReadOnly>
      <Confirm label="Pause everything" question="Pause all sending?" answer="Pause it all" onConfirm={() => pause({})}>
        Replies and login codes stop too. {counted(queued, 'queued message')} and any new ones are kept until you
        resume, or until their deadlines pass.
      </Confirm>
    </UnlessReadOnly>
  );
}
