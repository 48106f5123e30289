export interface ListUser {
  name: string;
  phoneNumberId: string;
}

/** Opt-outs are kept in lists, so that a number's new name or new phone number id need copy none. */
export interface OptOutList extends ListUser {
  /** The id's last. Empty once another id has taken it. */
  name: string;
  list: string;
}

export interface ListChange extends OptOutList {
  /** Other lists whose opt-outs apply to the number from now on. */
  copyFrom: string[];
}

/**
 * A number gets the opt-outs of its id, and those of the last number of its name unless that is still in use. It keeps
 * the first of those lists that no other number has. `otherIds` are in use too, and keep what they have.
 */
export function changesOfLists(
  numbers: ListUser[],
  otherIds: string[],
  known: OptOutList[],
  freshName: () => string,
): ListChange[] {
  const ids = new Set([...numbers.map(({ phoneNumberId }) => phoneNumberId), ...otherIds]);
  const byId = new Map(known.map((each) => [each.phoneNumberId, each]));
  const byName = new Map(known.filter((each) => !ids.has(each.phoneNumberId)).map(({ name, list }) => [name, list]));
  const knownLists = new Set(known.map(({ list }) => list));
  const taken = new Set(otherIds.map((id) => byId.get(id)?.list));
  const take = (list: string): boolean => !taken.has(list) && Boolean(taken.add(list));

  const changed = numbers.filter(({ name, phoneNumberId }) => {
    const own = byId.get(phoneNumberId);
    return !(own?.name === name && take(own.list));
  });
  return changed.map(({ name, phoneNumberId }) => {
    // Format 1 called each list by its number's name.
    const ofName = byName.get(name) ?? (knownLists.has(name) ? undefined : name);
    const lists = [...new Set([byId.get(phoneNumberId)?.list, ofName])].filter((list) => list !== undefined);
    const list = lists.find(take) ?? freshName();
    return { name, phoneNumberId, list, copyFrom: lists.filter((other) => other !== list) };
  });
}
