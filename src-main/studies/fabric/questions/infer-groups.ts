// Groups for a host list that names none. Hosts on one leaf are one switch apart and the rest at least three, which
// shows as a step in their latencies.
import { bestOf, groupBy } from '../../../../src-shared/common/collections.ts';
import type { Direction } from '../../../../src-shared/model/fabric/check.ts';
import type { Study } from '../../study.ts';
import { neighbourPairs, shifted, shuffled } from '../schedule.ts';
import type { Fabric } from './fabric.ts';

const LEAST_HOSTS = 4;
const LEAST_STEP = 1.15;
const MOST_ROUNDS = 48;
/** Of the pairs inside the groups that were found. More mean that the step was no switch. */
const MOST_FAR_INSIDE = 0.1;
export const FIRST_INFERENCE_ROUNDS = 4;

interface Sample extends Direction {
  latencyNs: number;
}

/** The middle of the lowest step that has enough samples on each side. A few strays within it do not hide it. */
function stepIn(samples: readonly Sample[]): number | undefined {
  const sorted = samples.map(({ latencyNs }) => latencyNs).sort((a, b) => a - b);
  const strays = Math.floor(sorted.length / 100);
  for (let below = 2 + strays; below + strays <= sorted.length - Math.max(2, sorted.length / 8); below++) {
    const [low, high] = [sorted[below - 1] as number, sorted[below + strays] as number];
    if (high >= LEAST_STEP * low) return Math.sqrt(low * high);
  }
  return undefined;
}

/** By port, the least id that near samples join it to. */
function rootsOf(ids: readonly number[], near: readonly Sample[]): Map<number, number> {
  const roots = new Map(ids.map((id) => [id, id]));
  const rootOf = (id: number): number => (roots.get(id) === id ? id : rootOf(roots.get(id) as number));
  for (const { from, to } of near) {
    const ends = [rootOf(from), rootOf(to)];
    roots.set(Math.max(...ends), Math.min(...ends));
  }
  return new Map(ids.map((id) => [id, rootOf(id)]));
}

/** A pair for each two sets that are not yet known to be apart, as far as their hosts go round. */
function nextPairs(roots: ReadonlyMap<number, number>, far: readonly Sample[]): Direction[] {
  const apart = new Set(
    far.flatMap(({ from, to }) => [`${roots.get(from)} ${roots.get(to)}`, `${roots.get(to)} ${roots.get(from)}`]),
  );
  const sets = [...groupBy(roots.keys(), (id) => roots.get(id))].sort(([, a], [, b]) => b.length - a.length);
  const pairs: Direction[] = [];
  for (const [place, [root, free]] of sets.entries()) {
    for (let next = place + 1; next < sets.length && free.length > 0; next++) {
      const [other, theirs] = sets[next] as (typeof sets)[number];
      if (theirs.length > 0 && !apart.has(`${root} ${other}`))
        pairs.push({ from: free.pop() as number, to: theirs.pop() as number });
    }
  }
  return pairs;
}

/** The CPU's own delays drown a switch's where it plays the adapter. */
export function canInferGroups({ members, rails }: Fabric): boolean {
  const isMeasurable = members.every(({ group, ceilingGbps }) => group === undefined && ceilingGbps !== null);
  return isMeasurable && rails.some(({ ids }) => ids.length >= LEAST_HOSTS);
}

/** Gives the members their groups, if the measurements support any. */
export async function* inferGroups(fabric: Fabric): Study<void> {
  const ids =
    bestOf(
      fabric.rails.map((rail) => fabric.usable(rail.ids)),
      ({ length }) => [length],
    ) ?? [];
  const samples: Sample[] = [];
  async function* sample(pairs: readonly Direction[]): Study<number> {
    const flows = pairs.filter((pair) => fabric.works(pair, 'latency')).map((pair) => fabric.flow(pair));
    const before = samples.length;
    const activity = 'Finding which hosts share a switch';
    for (const { from, to, figure } of yield* fabric.measure({ activity, metric: 'latency', flows, isExtra: true }))
      if (figure) samples.push({ from, to, latencyNs: figure });
    return samples.length - before;
  }
  const inTwos = (some: readonly number[], start: 0 | 1): Direction[] =>
    neighbourPairs(some, start).map(([from, to]) => ({ from, to }));
  const half = ids.length >> 1;
  const first = [
    inTwos(ids, 0),
    inTwos(ids, 1),
    shifted(ids.slice(0, half), ids.slice(half), 0),
    inTwos(shuffled(ids, fabric.draw()), 0),
  ];
  for (const pairs of first) yield* sample(pairs);
  const stepNs = stepIn(samples);
  if (stepNs === undefined) return;
  const isNear = ({ latencyNs }: Sample): boolean => latencyNs < stepNs;
  let roots = rootsOf(ids, samples.filter(isNear));
  for (let round = 0; ; round++) {
    const pairs = nextPairs(
      roots,
      samples.filter((one) => !isNear(one)),
    );
    if (round === MOST_ROUNDS && pairs.length > 0) return;
    if ((yield* sample(pairs)) === 0) break;
    roots = rootsOf(ids, samples.filter(isNear));
  }
  const inside = samples.filter(({ from, to }) => roots.get(from) === roots.get(to));
  const groups = [...groupBy(ids, (id) => roots.get(id)).values()].filter(({ length }) => length > 1);
  if (groups.length < 2 || inside.filter((one) => !isNear(one)).length > MOST_FAR_INSIDE * inside.length) return;
  const names = new Map(
    groups.flatMap((own, index) => own.map((id) => [fabric.hostOf(id), `group ${index + 1}`] as const)),
  );
  for (const [id, member] of fabric.members.entries()) member.group = names.get(fabric.hostOf(id));
  fabric.areGroupsInferred = true;
}
