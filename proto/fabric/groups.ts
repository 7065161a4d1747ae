// Saying one thing about many hosts once.
import type { Problem } from '../problem.ts';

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
    const deciding = scores.findIndex((score, index) => score !== best?.scores[index]);
    if (!best || (scores[deciding] ?? 0) > (best.scores[deciding] ?? 0)) best = { item, scores };
  }
  return best?.item;
}

export function leastOf(values: readonly number[]): number {
  return values.reduce((least, value) => Math.min(least, value), Number.POSITIVE_INFINITY);
}

/** Puts mlx5_2 before mlx5_10. */
export function byName(a: string, b: string): number {
  const padded = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(12, '0'));
  return a === b ? 0 : padded(a) < padded(b) ? -1 : 1;
}

/** "a, b, c and 61 more". */
export function listSome(names: readonly string[], most = 4): string {
  if (names.length <= most) return names.join(', ');
  return `${names.slice(0, most - 1).join(', ')} and ${names.length - most + 1} more`;
}

/** "4096 on a, b; 1024 on c", the commonest value first. */
export function describeSplit(entries: readonly { alias: string; value: string }[]): string {
  const groups = [...groupBy(entries, ({ value }) => value)].sort(([, a], [, b]) => b.length - a.length);
  const parts = groups.map(([value, members]) => `${value} on ${listSome(members.map(({ alias }) => alias))}`);
  return parts.length > 6 ? `${parts.slice(0, 5).join('; ')}; and ${parts.length - 5} more` : parts.join('; ');
}

/** Problems that differ only in their host become one, which names the hosts. */
export function mergeProblems(problems: readonly Problem[]): Problem[] {
  return [...groupBy(problems, ({ message, remedy }) => `${message}\n${remedy}`).values()].map((same) => {
    const hosts = [...new Set(same.flatMap(({ host }) => host ?? []))];
    return hosts.length > 1 ? { ...same[0], host: listSome(hosts) } : same[0];
  });
}
