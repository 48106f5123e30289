/** Opt-outs are kept in lists. A number keeps its list when either its name or its phone number id changes. */
export interface OptOutList {
  list: string;
  /** Of the number that had it last. The name is empty once another list's number has taken it. */
  name: string;
  phoneNumberId: string;
}

export type ListUser = Omit<OptOutList, 'list'>;

/**
 * The list of each number, in order: that of its id, or else that of its name, unless another of them has that by its
 * id. A new list is called by its number's name, as in format 1, or by `freshName` if that is in use.
 */
export function listsFor(numbers: ListUser[], known: OptOutList[], freshName: () => string): OptOutList[] {
  const ids = new Set(numbers.map(({ phoneNumberId }) => phoneNumberId));
  const byId = new Map(known.map(({ phoneNumberId, list }) => [phoneNumberId, list]));
  const byName = new Map(known.filter((each) => !ids.has(each.phoneNumberId)).map(({ name, list }) => [name, list]));
  const inUse = new Set(known.map(({ list }) => list));
  return numbers.map(({ name, phoneNumberId }) => {
    const list = byId.get(phoneNumberId) ?? byName.get(name) ?? (inUse.has(name) ? freshName() : name);
    return { list, name, phoneNumberId };
  });
}
