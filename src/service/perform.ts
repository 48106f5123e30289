import type { Caller } from '../features/tenants/caller.js';
import type { Operation } from './operation.js';
import type { Service } from './service.js';

/** Every call of an operation passes through here, whichever way it came in. */
export function perform(service: Service, operation: Operation, caller: Caller, args: unknown[]): Promise<unknown> {
  return (operation as Operation<unknown[]>).run(service, caller, ...args);
}
