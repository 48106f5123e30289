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

  // Numbers that are as before come first, so that no changed one takes their lists.
  const changed: ListUser[] = [];
  for (const number of numbers) {
    const own = byId.get(number.phoneNumberId);
    if (own?.name === number.name && own.owner === number.owner && !taken.has(own.list)) taken.add(own.list);
    else changed.push(number);
  }
  return changed.map((number) => {
    const former = byName.get(number.name);
    // Format 1 called each list by its number's name.
    const ofName = former?.list ?? (knownLists.has(number.name) ? undefined : number.name);
    const ofId = byId.get(number.phoneNumberId)?.list;
    const applying = [...new Set([ofId, ofName])].filter((each) => each !== undefined);
    const choices = former ? choicesAfter(former, number, ofId) : applying;
    const list = choices.find((each) => each !== undefined && !taken.has(each)) ?? freshName();
    taken.add(list);
    return { ...number, list, copyFrom: applying.filter((each) => each !== list) };
  });
}

/**
 * With the former number's list, a node that lags behind writes to the same one by either id. Another business's is
 * only copied, so that its number finds it whole if it returns.
 */
function choicesAfter(former: OptOutList, number: ListUser, ofId: string | undefined): (string | undefined)[] {
  return former.owner === number.owner ? [former.list, ofId] : [ofId];
}
