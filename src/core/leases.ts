export const HEARTBEAT_MS = 1000;
export const LEASE_MS = 5000;
/** An owner writes no request later than this after its last renewal began, so it stops before its lease ends. */
export const TRUSTED_MS = LEASE_MS - 1000;

/** An even spread. Older nodes keep the odd ones, so that a newcomer moves as few accounts as it can. */
export function shareOfAccounts(accounts: number, seniority: number, nodes: number): number {
  return Math.floor(accounts / nodes) + (seniority < accounts % nodes ? 1 : 0);
}
