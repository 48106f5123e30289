import { actionOf } from '../features/audit/action.js';
import { record } from '../features/audit/record.js';
import type { Caller } from '../features/tenants/caller.js';
import { type Operation, roleFor } from './operation.js';
import { OPERATIONS } from './operations.js';
import type { Service } from './service.js';

const NAMES = new Map<unknown, string>(Object.entries(OPERATIONS).map(([name, entry]) => [entry, name]));

/** Every call of an operation passes through here, whichever way it came in. */
export function perform(service: Service, operation: Operation, caller: Caller, args: unknown[]): Promise<unknown> {
  const run = (): Promise<unknown> => (operation as Operation<unknown[]>).run(service, caller, ...args);
  // A call sees every webhook that was answered before it. A send has no need to.
  const applying = operation.role === 'send' ? undefined : service.webhookIntake.inbox?.apply();
  const done = applying ? applying.then(run) : run();
  if (operation.audit === false || roleFor(operation) !== 'full') return done;
  return done.then(async (output) => {
    const name = operation.operationId ?? NAMES.get(operation) ?? operation.url;
    const action = actionOf(service.settings, caller, { name, url: operation.url, args, output });
    if (action) await record(service, caller, action);
    return output;
  });
}
