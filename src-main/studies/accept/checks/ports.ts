// The checks that are the fabric check's questions: reachability, bandwidth, latency and fabric.
import { medianOf } from '../../../../src-shared/common/statistics.ts';
import { formatCount, formatGbps, formatNs } from '../../../../src-shared/common/units.ts';
import { percentOf } from '../../../../src-shared/model/fabric/figures.ts';
import { SIDES } from '../../fabric/questions/fabric.ts';
import { askHosts } from '../../fabric/questions/hosts.ts';
import { canInferGroups, inferGroups } from '../../fabric/questions/infer-groups.ts';
import { askLatency, latencyMargin } from '../../fabric/questions/latency.ts';
import { askLoad } from '../../fabric/questions/load.ts';
import { groupCountOf } from '../../fabric/questions/load-rounds.ts';
import { askPorts } from '../../fabric/questions/ports.ts';
import { testReach } from '../../fabric/questions/reach.ts';
import type { Study } from '../../study.ts';
import type { Checked, Testbed } from '../testbed.ts';
import { holdToSpec } from './held-to-spec.ts';

export async function* checkReachability({ fabric }: Testbed): Study<Checked> {
  yield* testReach(fabric);
  const partners = new Map(fabric.rails.map((rail) => [rail, fabric.usable(rail.ids).length - 1]));
  return {
    resultOf(id) {
      const count = partners.get(fabric.railOf(id)) ?? 0;
      const note =
        count > 1 ? `It reaches ${formatCount(count)} ports of its rail.` : 'It reaches the other port of its rail.';
      return fabric.port(id).reachTested && !fabric.cutOff.has(id) && count > 0 ? { status: 'pass', note } : undefined;
    },
  };
}

export async function* checkBandwidth(bed: Testbed): Study<Checked> {
  const { fabric } = bed;
  const isStated = bed.setting.spec.lineRateShare !== undefined;
  if (canInferGroups(fabric)) yield* inferGroups(fabric);
  const answers = [yield* askPorts(fabric), yield* askHosts(fabric)];
  yield* holdToSpec(bed, 'bandwidth', answers);
  return {
    answers,
    resultOf(id) {
      const { sendGbps, receiveGbps } = fabric.figuresOf(id);
      if (!sendGbps || !receiveGbps) return undefined;
      const note = `It sends ${formatGbps(sendGbps)} and receives ${formatGbps(receiveGbps)}.`;
      return isStated && bed.leastGbps(id) === undefined
        ? { status: 'untested', note: `${note} It has no link rate for the spec's line_rate_share to be a share of.` }
        : { status: 'pass', note };
    },
  };
}

export async function* checkLatency(bed: Testbed): Study<Checked> {
  const { fabric, ids } = bed;
  const stated = bed.setting.spec.latencyNs;
  const answers = [yield* askLatency(fabric)];
  yield* holdToSpec(bed, 'latency', answers);
  const usualNs = medianOf(ids.flatMap((id) => fabric.figuresOf(id).latencyNs ?? []));
  return {
    answers,
    resultOf(id) {
      const { latencyNs } = fabric.figuresOf(id);
      // A slow link is late for that reason, so the question passes over it.
      const isExcused = stated === undefined && SIDES.some((side) => fabric.slowAlone[side].has(id));
      if (!latencyNs || (isExcused && latencyNs > usualNs * latencyMargin(fabric, usualNs))) return undefined;
      return { status: 'pass', note: `Half a round trip takes ${formatNs(latencyNs)}.` };
    },
  };
}

export async function* checkFabric(bed: Testbed): Study<Checked> {
  const { fabric } = bed;
  // A host that is near no other is alone on its leaf, as the odd one of a retest often is.
  if (fabric.areGroupsInferred) for (const member of fabric.members) member.group ??= `the group of ${member.host}`;
  const load = yield* askLoad(fabric, true);
  const shares = load.figures.rails.flatMap(({ bisectionShare }) => bisectionShare ?? []);
  const span = new Set([Math.min(...shares), Math.max(...shares)].map((share) => percentOf(share, 1)));
  if (shares.length > 0)
    load.notes.unshift(`With every port sending across the fabric, it carried ${[...span].join(' to ')} of line rate.`);
  const groups = groupCountOf(fabric);
  const loaded = new Set([...bed.met.keys()].map((id) => fabric.leafOf(id)));
  // Where nothing was loaded for want of sound ports or of bandwidth figures, there may well be uplinks.
  const hasNoUplinks =
    bed.met.size === 0 && groups < 2 && (groups === 1 || fabric.rails.every(({ ids }) => ids.length < 4));
  if (hasNoUplinks && groups === 0) load.notes.push('The hosts are too few to load any uplinks.');
  return {
    answers: [load],
    resultOf(id) {
      if (groups > 0 && fabric.port(id).group === undefined)
        return { status: 'untested', note: 'The host list gives it no rack or group, so its uplinks were not loaded.' };
      if (hasNoUplinks || (groups === 0 && !bed.met.has(id) && fabric.usable(fabric.railOf(id).ids).length < 4))
        return {
          status: 'not-applicable',
          note: groups === 1 ? 'All hosts are in one group.' : 'The hosts are too few to load any uplinks.',
        };
      // A rack that is larger than all the others together has too few partners for each port to have one.
      if (!bed.met.has(id))
        return groups > 0 && loaded.has(fabric.leafOf(id)) && !fabric.cutOff.has(id)
          ? { status: 'pass', note: "Its leaf's uplinks were loaded by other hosts of its group." }
          : undefined;
      const isBelowFault = bed.faultyLeaves.some((ids) => ids.includes(id));
      return {
        status: 'pass',
        note: isBelowFault
          ? "Its leaf's uplinks are at fault, which is not charged to it."
          : 'It carried its part of the load.',
      };
    },
  };
}
