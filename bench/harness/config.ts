import { join } from 'node:path';
import type { Config } from 'fairlane';
import type { Scope } from './scope.js';
import { numberName, phoneNumberId, tenantName } from './traffic.js';

export const ADMIN_KEY = 'bench-admin-key-0001';
export const APP_SECRET = 'bench-app-secret';
export const EVENT_KEY = 'bench-events-secret-0001';
export const EVENT_SECRET = `whsec_${btoa(EVENT_KEY)}`;
export const TOKEN = 'bench-token';
const NO_LIMIT = 1_000_000;

export interface Setup extends Omit<Config, 'numbers'> {
  provider: { baseUrl: string };
  /** How many, each with a tenant of its own. */
  numbers: number;
  /** Of each number. By default it is out of the way. */
  rate?: number;
  /** Gives each number an account of its own. */
  accountEach?: boolean;
}

/** Whatever a scenario does not set is fairlane's default, durability included. */
export function configOf(scope: Scope, { provider, numbers, rate = NO_LIMIT, accountEach, ...rest }: Setup): Config {
  const indexes = Array.from({ length: numbers }, (_, index) => index);
  const accountOf = (index: number): string => (accountEach ? `account${index}` : 'main');
  const account = { token: TOKEN, baseUrl: provider.baseUrl };
  return {
    store: rest.store ?? join(scope.folder(), 'fairlane.db'),
    listen: '127.0.0.1:0',
    adminKey: ADMIN_KEY,
    apps: { main: { appSecret: APP_SECRET, verifyToken: 'bench-verify-token' } },
    accounts: Object.fromEntries(indexes.map((index) => [accountOf(index), account])),
    tenants: Object.fromEntries(indexes.map((index) => [tenantName(index), { repliesPerInbound: NO_LIMIT }])),
    numbers: Object.fromEntries(
      indexes.map((index) => [
        numberName(index),
        { account: accountOf(index), phoneNumberId: phoneNumberId(index), tenants: [tenantName(index)], rate },
      ]),
    ),
    ...rest,
  };
}
