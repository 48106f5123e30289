export interface ListUser {
  name: string;
  phoneNumberId: string;
  owner: string;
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
 * A number gets the opt-outs of its id, and those of the last number of its name unless that is still in use.
 * `otherIds` are in use too, and keep what they have.
 */
export function changesOfLists(
  numbers: ListUser[],
  otherIds: string[],
  known: OptOutList[],
  freshName: () => string,
): ListChange[] {
  const ids = new Set([...numbers.map(({ phoneNumberId }) => phoneNumberId), ...otherIds]);
  const byId = new Map(known.map((each) => [each.phoneNumberId, each]));
  const byName = new Map(known.filter((each) => !ids.has(each.phoneNumberId)).map((each) => [each.name, each]));
  const knownLists = new Set(known.map(({ list }) => list));
  const taken = new Set(otherIds.map((id) => byId.get(id)?.list));
  const take = (list: string): boolean => !taken.has(list) && Boolean(taken.add(list));

  const changed = numbers.filter(({ name, phoneNumberId, owner }) => {
    const own = byId.get(phoneNumberId);
    return !(own?.name === name && own.owner === owner && take(own.list));
  });
  return changed.map((number) => {
    const former = byName.get(number.name);
    // Format 1 called each list by its number's name.
    const ofName = former?.list ?? (knownLists.has(number.name) ? undefined : number.name);
    const ofId = byId.get(number.phoneNumberId)?.list;
    // With the former's list, a node that lags behind writes to the same one by either id. Another business's is only
    // copied, so that its number finds it whole if it returns.
    const choices = former ? (former.owner === number.owner ? [ofName, ofId] : [ofId]) : [ofId, ofName];
    const list = choices.filter((each) => each !== undefined).find(take) ?? freshName();
    const copyFrom = [...new Set([ofId, ofName])].filter((each) => each !== undefined).filter((each) => each !== list);
    return { ...number, list, copyFrom };
  });
}
