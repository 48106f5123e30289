import { pushTo } from './collections.js';

export const HEARTBEAT_MS = 1000;
export const LEASE_MS = 5000;
/** An owner writes no request later than this after its last renewal began, so it stops before its lease ends. */
export const TRUSTED_MS = LEASE_MS - 1000;

export interface Member {
  id: string;
  /** Those that it can send for. While a new file is rolled out, the nodes differ. */
  accounts: string[];
}

/**
 * Who should own each account: an even spread, reached with few moves. Every node works this out for itself from the
 * same rows, with the members in the same order, and does its own part.
 */
export function spreadAccounts(members: Member[], owners: ReadonlyMap<string, string | null>): Map<string, string> {
  const able = new Map<string, string[]>();
  for (const { id, accounts } of members) {
    for (const account of accounts) pushTo(able, account, id);
  }
  const spread = new Map<string, string>();
  const loads = new Map<string, number>();
  const loadOf = (node: string): number => loads.get(node) ?? 0;
  const idlest = (nodes: string[]): string => nodes.reduce((a, b) => (loadOf(b) < loadOf(a) ? b : a));
  const give = (account: string, node: string): void => {
    const before = spread.get(account);
    if (before) loads.set(before, loadOf(before) - 1);
    loads.set(node, loadOf(node) + 1);
    spread.set(account, node);
  };

  for (const [account, nodes] of able) {
    const owner = owners.get(account);
    if (owner && nodes.includes(owner)) give(account, owner);
  }
  for (const [account, nodes] of able) if (!spread.has(account)) give(account, idlest(nodes));
  for (let moved = true; moved; ) {
    moved = false;
    for (const [account, nodes] of able) {
      if (loadOf(spread.get(account) as string) - loadOf(idlest(nodes)) < 2) continue;
      give(account, idlest(nodes));
      moved = true;
    }
  }
  return spread;
}

/** Where a tenant's numbers are spread over several nodes, each takes the part of its rate that it has of them. */
export function shareOfRate(numbers: readonly { account: string }[], isOwn: (account: string) => boolean): number {
  return numbers.filter(({ account }) => isOwn(account)).length / numbers.length || 1;
}
