/** The items of `list`, less one for each that `other` has. */
export function without(list: string[], other: string[]): string[] {
  const counts = new Map<string, number>();
  for (const item of other) counts.set(item, (counts.get(item) ?? 0) + 1);
  return list.filter((item) => {
    const left = counts.get(item) ?? 0;
    counts.set(item, left - 1);
    return left <= 0;
  });
}

/** Like `Map.groupBy`, which Node 20 lacks, but an item may have any number of keys. */
export function groupBy<Item, Key>(items: Iterable<Item>, keysOf: (item: Item) => Key[]): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    for (const key of keysOf(item)) if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
