import type { Context } from '../../runtime/context.js';
import type { Rename } from './queries/renames.js';

/** Gives each of these numbers that had another name that name's opt-outs. Until then it must send nothing. */
export async function followRenames({ store }: Context, numbers: string[]): Promise<void> {
  if (numbers.length === 0) return;
  for (const rename of await store.renames.noteNames(numbers)) {
    for (let left: Rename | undefined = rename; left; ) left = await store.renames.copyOptOuts(left);
  }
}
