import fc from 'fast-check';
import { expect, test } from 'vitest';
import { spreadAccounts } from '../../src/core/leases.js';

const ACCOUNTS = [...'abcdefghijk'];
const NODES = ['n1', 'n2', 'n3', 'n4'];
const owners = fc
  .dictionary(fc.constantFrom(...ACCOUNTS), fc.constantFrom(...NODES, 'dead', null))
  .map((byAccount) => new Map(Object.entries(byAccount)));

test('each account goes to a node that knows it, and then stays there', () => {
  const members = fc.tuple(...NODES.map((id) => fc.subarray(ACCOUNTS).map((accounts) => ({ id, accounts }))));
  const holds = (nodes, before) => {
    const spread = spreadAccounts(nodes, before);
    expect(new Set(spread.keys())).toEqual(new Set(nodes.flatMap(({ accounts }) => accounts)));
    for (const [account, node] of spread) expect(nodes.find(({ id }) => id === node).accounts).toContain(account);
    expect(spreadAccounts(nodes, spread)).toEqual(spread);
  };
  fc.assert(fc.property(members, owners, holds), { seed: 1 });
});

test('nodes with the same file differ by one account at most', () => {
  const nodes = NODES.map((id) => ({ id, accounts: ACCOUNTS }));
  const holds = (before) => {
    const given = [...spreadAccounts(nodes, before).values()];
    expect(NODES.map((id) => given.filter((node) => node === id).length).sort()).toEqual([2, 3, 3, 3]);
  };
  fc.assert(fc.property(owners, holds), { seed: 1 });
});

test('a newcomer takes its share, and nothing else moves', () => {
  const nodes = NODES.map((id) => ({ id, accounts: ACCOUNTS }));
  const before = spreadAccounts(nodes.slice(0, 3), new Map());
  const moved = [...spreadAccounts(nodes, before)].filter(([account, node]) => before.get(account) !== node);
  expect(moved.map(([, node]) => node)).toEqual(['n4', 'n4']);
});
