// Flows in which no port is twice, for the checks that test ports two by two.
import { groupBy } from '../../../../src-shared/common/collections.ts';
import type { Direction } from '../../../../src-shared/model/fabric/check.ts';
import type { Fabric } from '../../fabric/questions/fabric.ts';

/** Group by group, so that few neighbours are on different leaves. */
export function byGroup(fabric: Fabric, ids: readonly number[]): number[] {
  return [...groupBy(ids, (id) => fabric.port(id).group).values()].flat();
}

/** Each with the next on its rail that it reaches. An odd one is left over. */
export function pairedOff(fabric: Fabric, ids: readonly number[]): Direction[] {
  return [...groupBy(byGroup(fabric, ids), (id) => fabric.port(id).rail).values()].flatMap((left) => {
    const pairs: Direction[] = [];
    for (let from = left.shift(); from !== undefined; from = left.shift()) {
      const first = from;
      const place = left.findIndex((to) => fabric.works({ from: first, to }, 'latency'));
      if (place >= 0) pairs.push({ from, to: left.splice(place, 1)[0] as number });
    }
    return pairs;
  });
}

/** From each to the nearest free port that the first test accepts, or failing that the next. */
export function withPartners(
  fabric: Fabric,
  ids: readonly number[],
  ...tests: ((id: number, partner: number) => boolean)[]
): Direction[] {
  const taken = new Set<number>();
  return ids.flatMap((id) => {
    const paths = taken.has(id) ? [] : fabric.pathsFrom(id, 'from', 'latency', (other) => !taken.has(other));
    const path = tests.map((fits) => paths.find(({ to }) => fits(id, to))).find(Boolean);
    if (path) taken.add(id).add(path.to);
    return path ?? [];
  });
}
