// Cores and memory.
import {
  type Experiment,
  type MemoryResourcePolicy,
  QpMrMapping,
  type ThreadAffinityParameter,
  ThreadAffinityType,
} from '../../../src-shared/wire/generated/messages.ts';
import { limits } from '../limits.ts';
import type { Wiring } from '../wiring.ts';
import type { Roster } from './followers.ts';
import type { Place } from './place.ts';

/** By pattern id. A pattern with errors has no wiring. */
export type Wirings = ReadonlyMap<number, Wiring | undefined>;

function checkCoreRanges(place: Place, ranges: ThreadAffinityParameter, group: Roster): void {
  const { followerIdToCpuMin: firsts, followerIdToCpuMax: ends } = ranges;
  for (const id of Object.keys({ ...firsts, ...ends })) {
    const [first, end] = [firsts[id], ends[id]];
    const [firstPlace, endPlace] = [place.at('follower_id_to_cpu_min', id), place.at('follower_id_to_cpu_max', id)];
    if (!group.admits(first === undefined ? endPlace : firstPlace, Number(id))) continue;
    if (first === undefined) endPlace.error(`Follower ${id} has no entry in follower_id_to_cpu_min.`);
    else if (end === undefined) firstPlace.error(`Follower ${id} has no entry in follower_id_to_cpu_max.`);
    else if (firstPlace.within(first, 0) && end <= first) {
      endPlace.error(`Follower ${id} has no core: cpu_max is one past the last core, so it must be above ${first}.`);
    }
  }
}

function checkExplicitCores(place: Place, config: Experiment, group: Roster, wirings: Wirings): void {
  const seen = new Set<string>();
  const entries = config.explicitThreadAffinityParam?.explicitThreadAffinityConfigs ?? [];
  for (const [index, { followerId, trafficPatternId, cpuCoreId }] of entries.entries()) {
    const entry = place.at('explicit_thread_affinity_configs', index);
    const thread = `${followerId}/${trafficPatternId}`;
    entry.at('cpu_core_id').within(cpuCoreId, 0);
    if (!group.admits(entry.at('follower_id'), followerId)) continue;
    if (seen.has(thread)) {
      entry.error(`Follower ${followerId} has a core for pattern ${trafficPatternId} already.`);
    } else if (!wirings.has(trafficPatternId)) {
      entry.at('traffic_pattern_id').warn(`No pattern has the id ${trafficPatternId}, so this entry pins nothing.`);
    } else if (wirings.get(trafficPatternId)?.queuePairs.has(followerId) === false) {
      entry.warn(`Follower ${followerId} has no part in pattern ${trafficPatternId}, so this entry pins nothing.`);
    }
    seen.add(thread);
  }
}

export function checkAffinity(place: Place, config: Experiment, group: Roster, wirings: Wirings): void {
  const { threadAffinityType: type, threadAffinityParam: ranges, explicitThreadAffinityParam: cores } = config;
  const typePlace = place.at('thread_affinity_type');
  const [rangesPlace, coresPlace] = [place.at('thread_affinity_param'), place.at('explicit_thread_affinity_param')];
  if (ranges && cores) {
    return coresPlace.error('explicit_thread_affinity_param cannot stand beside thread_affinity_param. Keep one.');
  }
  if (type !== ThreadAffinityType.THREAD_AFFINITY_PER_FOLLOWER_AND_TRAFFIC_PATTERN) {
    if (ranges) rangesPlace.noEffect('it needs thread_affinity_type: THREAD_AFFINITY_PER_FOLLOWER_AND_TRAFFIC_PATTERN');
  } else if (ranges && Object.keys({ ...ranges.followerIdToCpuMin, ...ranges.followerIdToCpuMax }).length > 0) {
    checkCoreRanges(rangesPlace, ranges, group);
  } else {
    typePlace.error("This kind of affinity needs thread_affinity_param, with the followers' core ranges.");
  }
  if (type !== ThreadAffinityType.THREAD_AFFINITY_EXPLICIT) {
    if (cores) coresPlace.noEffect('it needs thread_affinity_type: THREAD_AFFINITY_EXPLICIT');
  } else if (cores?.explicitThreadAffinityConfigs.length) {
    checkExplicitCores(coresPlace, config, group, wirings);
  } else {
    typePlace.error("This kind of affinity needs explicit_thread_affinity_param, with the threads' cores.");
  }
}

export function checkMemoryPolicy(place: Place, { qpMrMapping, numMrsPerQp, numMrsPerPd }: MemoryResourcePolicy): void {
  const [perQp, perPd] = [place.at('num_mrs_per_qp'), place.at('num_mrs_per_pd')];
  if (numMrsPerQp !== undefined && qpMrMapping === QpMrMapping.QP_USES_MRS_IN_PD) {
    perQp.error('QP_USES_MRS_IN_PD goes with num_mrs_per_pd, not num_mrs_per_qp.');
  } else if (numMrsPerPd !== undefined && qpMrMapping === QpMrMapping.QP_HAS_DEDICATED_MRS) {
    perPd.error('QP_HAS_DEDICATED_MRS goes with num_mrs_per_qp, not num_mrs_per_pd.');
  }
  perQp.within(numMrsPerQp ?? 1, 1, limits.memoryRegions);
  perPd.within(numMrsPerPd ?? 1, 1, limits.memoryRegions);
}
