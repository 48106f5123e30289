/** For what our own code must keep true. A breach is a bug, and fails the one message or call that met it. */
export function invariant(holds: unknown, rule: string): asserts holds {
  if (!holds) throw new Error(`Broken invariant: ${rule}`);
}
