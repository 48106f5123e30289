import type { Logger } from 'pino';
import type { AccountSettings, NumberSettings, Settings } from '../core/settings.js';
import type { Store } from '../service/queries/store.js';
import { type Endpoint, endpointOf } from '../whatsapp/request.js';
import type { Clock } from './clock.js';

/** A pino logger, or anything with these of its methods. */
export type Log = Pick<Logger, 'debug' | 'info' | 'warn' | 'error'>;

/** What every part of a running node needs. */
export interface Context {
  /** Replaced whole on a reload, so read it each time. */
  readonly settings: Settings;
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
}

export function endpointFor({ accounts, apps }: Settings, number: NumberSettings): Endpoint {
  const account = accounts.get(number.account) as AccountSettings;
  return endpointOf(number, account, apps.get(account.app ?? ''));
}
