export function sumOf<Item>(items: Iterable<Item>, value: (item: Item) => number): number {
  let sum = 0;
  for (const item of items) sum += value(item);
  return sum;
}

/** The map's entry for `key`, which is made first if there is none. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The item whose scores are greatest, earlier scores counting first. The first item wins a tie. */
export function bestOf<Item>(items: Iterable<Item>, scoresOf: (item: Item) => number[]): Item | undefined {
  let best: { item: Item; scores: number[] } | undefined;
  for (const item of items) {
    const scores = scoresOf(item);
    let deciding = 0;
    while (deciding < scores.length - 1 && scores[deciding] === best?.scores[deciding]) deciding++;
    if (!best || (scores[deciding] ?? 0) > (best.scores[deciding] ?? 0)) best = { item, scores };
  }
  return best?.item;
}

export function leastOf(values: readonly number[]): number {
  return values.reduce((least, value) => Math.min(least, value), Number.POSITIVE_INFINITY);
}
