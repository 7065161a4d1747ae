import {
  type LeaderConfig,
  type MemoryResourcePolicy,
  PdAllocationPolicy,
  QpMrMapping,
  type ReadyResponse,
} from '../../proto/generated/messages.ts';
import { followerIds } from '../../proto/traffic/participants.ts';
import { create } from '../../proto/wire/codec.ts';
import { pinningOf } from './affinity.ts';
import { endNs, patternIds, withLoadShares } from './pattern.ts';
import { patternPlanner } from './plan-pattern.ts';

export interface Plan {
  /** As it runs: ids and expected_offered_load_ratio are filled in. */
  config: LeaderConfig;
  /** The longest pattern's delay, buffers and time. */
  plannedNs: number;
  /** Made on each call, in time proportional to that follower's part. Plans share sub-messages: do not change them. */
  forFollower(id: number): ReadyResponse;
}

function memoryPolicyOf({ memoryResourcePolicy: policy }: LeaderConfig): MemoryResourcePolicy {
  const pdAllocationPolicy = policy?.pdAllocationPolicy || PdAllocationPolicy.PD_PER_QP;
  return policy?.qpMrMapping === QpMrMapping.QP_USES_MRS_IN_PD || policy?.numMrsPerPd !== undefined
    ? { pdAllocationPolicy, qpMrMapping: QpMrMapping.QP_USES_MRS_IN_PD, numMrsPerPd: policy.numMrsPerPd ?? 1 }
    : { pdAllocationPolicy, qpMrMapping: QpMrMapping.QP_HAS_DEDICATED_MRS, numMrsPerQp: policy?.numMrsPerQp ?? 1 };
}

/** Takes a config that has passed its checks. */
export function planExperiment(source: LeaderConfig): Plan {
  const ids = patternIds(source.trafficPatterns);
  const trafficPatterns = source.trafficPatterns.map((pattern, index) => ({
    ...pattern,
    globalTrafficId: ids[index] ?? 0,
    trafficCharacteristics: pattern.trafficCharacteristics && withLoadShares(pattern.trafficCharacteristics),
  }));
  const config = { ...source, trafficPatterns };
  const group = followerIds(config.groupSize);
  const planners = trafficPatterns.map((pattern) => patternPlanner(pattern, group));
  const pinning = pinningOf(config);
  return {
    config,
    plannedNs: Math.max(0, ...trafficPatterns.map(endNs)),
    forFollower: (id) => ({
      status: create('Status', {}),
      perFollowerTrafficPatterns: planners
        .filter(({ wiring }) => wiring.queuePairs.has(id))
        .map(({ partOf }) => partOf(id))
        .map((part, turn) => ({ ...part, threadAffinityInfo: pinning(id, part.globalTrafficPatternId, turn) })),
      memoryResourcePolicy: memoryPolicyOf(config),
    }),
  };
}
