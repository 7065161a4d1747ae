// What each leaf's uplinks carried under load, and which fall short of the others or of a stated oversubscription.
import { bestOf, entryOf, groupBy, sumOf } from '../../../../src-shared/common/collections.ts';
import { type Fabric, type MeasuredFlow, otherSide, SIDES, type Side } from './fabric.ts';
import { groupCountOf, likeRails } from './load-rounds.ts';

/** Flows collide by chance on the uplinks, so a sound fabric carries only about this share of their sum. */
export const AFTER_HASHING = 0.65;

export interface LoadedFlow extends MeasuredFlow {
  figure: number;
  /** What its two ports carry where nothing else is in the way. */
  offeredGbps: number;
}

export interface Leaf {
  key: string;
  group: string | undefined;
  rail: number;
  ids: number[];
}

/** One direction of a leaf's uplinks. A partner can hold it back, so it is judged by its best round. */
export interface Uplinks {
  leaf: Leaf;
  side: Side;
  /** In the round in which it carried most, like the next two. */
  carriedGbps: number;
  offeredGbps: number;
  flows: LoadedFlow[];
  roundCount: number;
  /** The leaves that were at the other end of most of a round's flows. */
  partners: Set<string>;
}

export interface Shortfall extends Uplinks {
  expectedGbps: number;
}

export function leavesOf(fabric: Fabric): Map<string, Leaf> {
  const byLeaf = groupBy(fabric.members.keys(), (id) => fabric.leafOf(id));
  return new Map(
    [...byLeaf].map(([key, ids]) => [
      key,
      { key, ids, group: fabric.port(ids[0]).group, rail: fabric.port(ids[0]).rail },
    ]),
  );
}

export function uplinksOf(fabric: Fabric, rounds: readonly LoadedFlow[][]): Uplinks[] {
  const leaves = leavesOf(fabric);
  const all = new Map<string, Uplinks>();
  for (const round of rounds) {
    const leaving = round.filter(({ from, to }) => fabric.leafOf(from) !== fabric.leafOf(to));
    for (const side of SIDES) {
      for (const [key, flows] of groupBy(leaving, (flow) => fabric.leafOf(flow[side]))) {
        const blank = { side, carriedGbps: 0, offeredGbps: 0, flows, roundCount: 0, partners: new Set<string>() };
        const own = entryOf(all, `${key} ${side}`, () => ({ leaf: leaves.get(key) as Leaf, ...blank }));
        const carriedGbps = sumOf(flows, ({ figure }) => figure);
        const offeredGbps = sumOf(flows, (flow) => flow.offeredGbps);
        if (carriedGbps >= own.carriedGbps) Object.assign(own, { carriedGbps, offeredGbps, flows });
        own.roundCount++;
        const byPartner = groupBy(flows, (flow) => fabric.leafOf(flow[otherSide(side)]));
        own.partners.add(bestOf(byPartner, ([, some]) => [some.length])?.[0] ?? '');
      }
    }
  }
  return [...all.values()];
}

/** Where just half are low, it is still a sound one's. */
export const upperMedian = (values: number[]): number => values.sort((a, b) => a - b)[values.length >> 1] as number;

/** Groups may differ in size and have the same uplinks, so one is short only if both its share and its sum are. */
export function belowOthers(fabric: Fabric, all: readonly Uplinks[]): Shortfall[] {
  return likeRails(fabric).flatMap((rails) => {
    const peers = all.filter(({ leaf }) => rails.some(({ number }) => number === leaf.rail));
    const usualShare = upperMedian(peers.map(({ carriedGbps, offeredGbps }) => carriedGbps / offeredGbps));
    const usualGbps = upperMedian(peers.map(({ carriedGbps }) => carriedGbps));
    return peers
      .map((one) => ({ ...one, expectedGbps: Math.min(usualGbps, usualShare * one.offeredGbps) }))
      .filter(({ carriedGbps, expectedGbps }) => carriedGbps < fabric.limits.leastGroupShare * expectedGbps);
  });
}

export function belowStated(fabric: Fabric, all: readonly Uplinks[]): Shortfall[] {
  const { oversubscription } = fabric.limits;
  if (oversubscription === null || groupCountOf(fabric) < 2) return [];
  return all
    .map((one) => {
      const { ids } = one.leaf;
      const statedGbps = (ids.length * (fabric.standardOf(ids[0] as number) ?? 0)) / oversubscription;
      return { ...one, expectedGbps: Math.min(statedGbps, one.offeredGbps) };
    })
    .filter(({ carriedGbps, expectedGbps }) => carriedGbps < AFTER_HASHING * expectedGbps);
}
