// The rounds that every check begins with: each host with its two neighbours in its group, on all rails at once.
import { groupBy } from '../../../../src-shared/common/collections.ts';
import type { Direction, Metric } from '../../../../src-shared/model/fabric/check.ts';
import { keyOf, reversed } from '../../../../src-shared/model/fabric/figures.ts';
import type { Study } from '../../study.ts';
import { neighbourPairs } from '../schedule.ts';
import type { Fabric, MeasuredFlow } from './fabric.ts';

/** Each host's ports, by group. Hosts that have no group, or have one to themselves, are put together. */
function poolsOf(fabric: Fabric): number[][][] {
  const ids = [...fabric.members.keys()].filter((id) => !fabric.cutOff.has(id));
  const hosts = [...groupBy(ids, (id) => fabric.hostOf(id)).values()];
  const groups = [...groupBy(hosts, ([id]) => fabric.port(id).group).values()];
  const [pools, lone] = [groups.filter(({ length }) => length > 1), groups.filter(({ length }) => length === 1).flat()];
  const last = lone.length === 1 ? (pools.pop() ?? []) : [];
  return [...pools, [...last, ...lone]];
}

function matching(fabric: Fabric, pool: readonly number[][], start: 0 | 1): Direction[] {
  const railOf = (id: number): number => fabric.port(id).rail;
  const pairs = neighbourPairs(pool, start).flatMap(([own, theirs]) =>
    own.flatMap((from) => theirs.filter((to) => railOf(to) === railOf(from)).map((to) => ({ from, to }))),
  );
  // Those whose neighbour lacks the rail take each other.
  const paired = new Set(pairs.flatMap(({ from, to }) => [from, to]));
  const left = groupBy(
    pool.flat().filter((id) => !paired.has(id)),
    railOf,
  );
  return [...pairs, ...[...left.values()].flatMap((ids) => neighbourPairs(ids, 0).map(([from, to]) => ({ from, to })))];
}

/** At most four rounds, or six where no group has over three hosts. In each, a port either sends or receives. */
export function neighbourRounds(fabric: Fabric): Direction[][] {
  const pools = poolsOf(fabric);
  const [first = [], second = []] = ([0, 1] as const).map((start) =>
    pools.flatMap((pool) => matching(fabric, pool, start)),
  );
  const met = new Set(first.flatMap((path) => [keyOf(path), keyOf(reversed(path))]));
  // The ends of a chain of three meet only its middle, and could not be told from it if that is slow.
  const threes = pools.every(({ length }) => length <= 3) ? pools.filter(({ length }) => length === 3) : [];
  const ends = threes.flatMap((pool) => matching(fabric, pool.toSpliced(1, 1), 0));
  const added = [second, ends].map((paths) =>
    paths.filter((path) => !met.has(keyOf(path)) && met.add(keyOf(path)).add(keyOf(reversed(path)))),
  );
  return [first, ...added].filter(({ length }) => length > 0).flatMap((paths) => [paths, paths.map(reversed)]);
}

export async function* meetNeighbours(
  fabric: Fabric,
  metric: Metric,
  onRound: (flows: MeasuredFlow[]) => void,
): Study<void> {
  for (const paths of neighbourRounds(fabric))
    onRound(yield* fabric.measurePaths(`${metric} between neighbours`, metric, paths));
}
