// Says what broken paths have in common: a host, a split between groups, or nothing.
import { groupBy } from '../../../../src-shared/common/collections.ts';
import type { CheckPath, Direction, Suspect } from '../../../../src-shared/model/fabric/check.ts';
import { keyOf, reversed } from '../../../../src-shared/model/fabric/figures.ts';

export interface Breakage extends Pick<Suspect, 'follows' | 'members'> {
  symptom: Exclude<CheckPath['state'], 'ok'>;
  paths: CheckPath[];
}

/** The sets of members that working paths join, the largest first. */
function islandsOf(ids: readonly number[], works: (path: Direction) => boolean): number[][] {
  const left = new Set(ids);
  const islands: number[][] = [];
  for (const first of left) {
    left.delete(first);
    const island = [first];
    for (const from of island) {
      for (const to of left)
        if ((works({ from, to }) || works({ from: to, to: from })) && left.delete(to)) island.push(to);
    }
    islands.push(island.sort((a, b) => a - b));
  }
  return islands.sort((a, b) => b.length - a.length);
}

function attribute(ids: readonly number[], symptom: Breakage['symptom'], all: readonly CheckPath[]): Breakage[] {
  let left = all.filter(({ state }) => state === symptom);
  if (left.length === 0) return [];
  const known = new Map(all.map((path) => [keyOf(path), path]));
  // Every path had the test messages, but only some may have had traffic.
  const works = (path: Direction): boolean => {
    const state = known.get(keyOf(path))?.state;
    if (symptom === 'fails') return state === 'ok';
    return state !== 'dead' && state !== symptom;
  };
  const found: Breakage[] = [];
  const take = (follows: Suspect['follows'], members: number[], explains: (path: CheckPath) => boolean): void => {
    const paths = left.filter(explains);
    if (paths.length === 0) return;
    left = left.filter((path) => !explains(path));
    found.push({ symptom, follows, members, paths });
  };
  const sends = new Set(ids.filter((from) => ids.some((to) => to !== from && works({ from, to }))));
  const receives = new Set(ids.filter((to) => ids.some((from) => to !== from && works({ from, to }))));
  if (sends.size === 0 && ids.length > 2) take('fabric', [], () => true);

  // A host is blamed only if it fails with two partners that work with others.
  for (const id of ids) {
    const out = !sends.has(id) && left.filter(({ from, to }) => from === id && receives.has(to)).length >= 2;
    const into = !receives.has(id) && left.filter(({ from, to }) => to === id && sends.has(from)).length >= 2;
    const follows = out && into ? 'host' : out ? 'sending' : 'receiving';
    if (out || into) take(follows, [id], ({ from, to }) => (out && from === id) || (into && to === id));
  }
  for (const island of symptom === 'fails' ? [] : islandsOf(ids, works).slice(1)) {
    const inside = new Set(island);
    if (inside.size > 1) take('group', island, ({ from, to }) => inside.has(from) !== inside.has(to));
  }
  const pairs = groupBy(left, (path) => keyOf(path.from < path.to ? path : reversed(path)));
  for (const paths of pairs.values()) {
    paths.sort((a, b) => a.from - b.from);
    found.push({
      symptom,
      follows: paths.length > 1 ? 'pair' : 'direction',
      members: [paths[0].from, paths[0].to],
      paths,
    });
  }
  return found;
}

/** `ids` are the rail's members whose paths were tested. */
export function breakagesOn(paths: readonly CheckPath[], ids: readonly number[]): Breakage[] {
  return (['dead', 'mtu', 'fails'] as const).flatMap((symptom) => attribute(ids, symptom, paths));
}
