// Is any port late with every partner? A round trip has no direction.

import { formatNs } from '../../../../src-shared/common/units.ts';
import type { Direction } from '../../../../src-shared/model/fabric/check.ts';
import { TCP_DEVICE } from '../../../../src-shared/model/hosts/inventory.ts';
import type { Study } from '../../study.ts';
import { type Answer, emptyAnswer, type Fabric } from './fabric.ts';
import { meetNeighbours } from './neighbours.ts';
import { partnersAndControls } from './ports.ts';
import { contest, once, sparsely } from './retests.ts';
import { describeRetests, measuresOf, PORT_REMEDY, placeOf } from './words.ts';

/** Two more switches on the way can double a sound path's latency. */
export const LATENCY_FACTOR = 3;
// Threads sleep on tcp, and waking one on a busy host takes this long.
const LEAST_EXCESS_NS = { tcp: 2_000_000, rdma: 2000 };

/** How many times the usual latency is a fault. */
export function latencyMargin(fabric: Fabric, usualNs: number): number {
  return Math.max(LATENCY_FACTOR, 1 + LEAST_EXCESS_NS[fabric.port(0).device === TCP_DEVICE ? 'tcp' : 'rdma'] / usualNs);
}

export async function* askLatency(fabric: Fabric): Study<Answer> {
  const bestOf = (id: number): number => fabric.figuresOf(id).latencyNs ?? Number.POSITIVE_INFINITY;
  const credit = (flows: readonly (Direction & { figure: number | null })[]): void => {
    for (const { from, to, figure } of flows)
      for (const id of [from, to]) if (figure && figure < bestOf(id)) fabric.figuresOf(id).latencyNs = figure;
  };
  yield* meetNeighbours(fabric, 'latency', credit);
  const unmet = fabric.usable([...fabric.members.keys()]).filter((id) => !Number.isFinite(bestOf(id)));
  const firsts = unmet.flatMap((id) => fabric.pathsFrom(id, 'from', 'latency', () => true).slice(0, 1));
  const round = { activity: 'Latency of ports whose neighbours lack their rail', metric: 'latency' } as const;
  credit(
    (yield* sparsely(
      fabric,
      round,
      firsts.map((path) => once(fabric, [path])),
    )).flat(),
  );
  const late = fabric.rails.flatMap(({ ids }) => {
    const measured = fabric.usable(ids).filter((id) => Number.isFinite(bestOf(id)));
    // The lower of two middles, since a late port and its only neighbour can be half of a rail.
    const expected = measured.map(bestOf).sort((a, b) => a - b)[(measured.length - 1) >> 1] ?? Number.NaN;
    const margin = latencyMargin(fabric, expected);
    const isSound = (id: number): boolean => bestOf(id) < expected * margin ** 0.8;
    // A slow link is late for that reason, and is named already.
    return measured
      .filter((id) => !isSound(id) && !fabric.slowAlone.from.has(id) && !fabric.slowAlone.to.has(id))
      .map((id) => ({
        id,
        expected,
        margin,
        ...partnersAndControls(fabric, { id, side: 'from' }, 'latency', isSound),
      }));
  });
  const trials = late.map((one) => contest(fabric, { metric: 'latency', ...one }));
  const settled = yield* sparsely(fabric, { activity: 'Retesting latency alone', metric: 'latency' }, trials);
  const answer = emptyAnswer();
  for (const [index, result] of settled.entries()) {
    const { id, expected } = late[index] as (typeof late)[number];
    const place = placeOf(fabric, { follows: 'host', members: [id] });
    if (result.outcome === 'open') answer.unsettled.push({ what: `latency ${place}`, members: [id] });
    if (result.outcome === 'cleared') credit(result.retests.map((one) => ({ ...one, figure: one.latencyNs })));
    if (result.outcome !== 'confirmed') continue;
    answer.suspects.push({
      question: 'port',
      symptom: 'latency',
      follows: 'host',
      members: [id],
      rail: fabric.port(id).rail,
      headline: `Latency is high ${place}.`,
      evidence: [
        `In the rounds it had at least ${formatNs(bestOf(id))}, against a typical ${formatNs(expected)}.`,
        describeRetests(fabric, [id], 'latency', result),
      ],
      remedy: PORT_REMEDY,
      ...measuresOf(expected, [result]),
    });
  }
  return answer;
}
