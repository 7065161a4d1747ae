import { entryOf, sumOf } from '../../src-shared/common/collections.ts';
import { followerIds } from '../../src-shared/rdma/traffic/participants.ts';
import type { Position } from '../../src-shared/rdma/traffic/shapes.ts';
import {
  type Experiment,
  type FollowerPlan,
  type MemoryResourcePolicy,
  PdAllocationPolicy,
  QpMrMapping,
} from '../../src-shared/wire/generated/messages.ts';
import { pinningOf } from './affinity.ts';
import { type BufferCounter, bufferCounter } from './buffer-bytes.ts';
import { completed, plannedNsOf } from './experiment.ts';
import { gpuPlanOf } from './memory.ts';
import { patternPlanner } from './plan-pattern.ts';
import type { Wiring } from './wiring.ts';

export interface Plan {
  /** As it runs: ids and expected_offered_load_ratio are filled in. */
  config: Experiment;
  /** One for each pattern. */
  wirings: Wiring[];
  /** The longest pattern's delay, buffers and time. */
  plannedNs: number;
  /** Made on each call, in time proportional to that follower's part. Plans share sub-messages: do not change them. */
  forFollower(id: number): FollowerPlan;
  bufferBytesOf: BufferCounter;
}

function memoryPolicyOf({ memoryResourcePolicy: policy }: Experiment): MemoryResourcePolicy {
  const pdAllocationPolicy = policy?.pdAllocationPolicy || PdAllocationPolicy.PD_PER_QP;
  return policy?.qpMrMapping === QpMrMapping.QP_USES_MRS_IN_PD || policy?.numMrsPerPd !== undefined
    ? { pdAllocationPolicy, qpMrMapping: QpMrMapping.QP_USES_MRS_IN_PD, numMrsPerPd: policy.numMrsPerPd ?? 1 }
    : { pdAllocationPolicy, qpMrMapping: QpMrMapping.QP_HAS_DEDICATED_MRS, numMrsPerQp: policy?.numMrsPerQp ?? 1 };
}

/** Takes a config that has passed its checks. `older` are the followers that read a ReadyResponse. Shapes go by `positions`. */
export function planExperiment(source: Experiment, older?: ReadonlySet<number>, positions?: readonly Position[]): Plan {
  const config = completed(source);
  const group = followerIds(config.groupSize);
  const planners = config.trafficPatterns.map((pattern) => {
    const planner = patternPlanner(pattern, group, older, positions);
    return { ...planner, bufferBytesOf: bufferCounter(pattern, planner) };
  });
  const byFollower = new Map<number, typeof planners>();
  for (const planner of planners) {
    for (const id of planner.wiring.queuePairs.keys()) entryOf(byFollower, id, () => []).push(planner);
  }
  const plannersOf = (id: number) => byFollower.get(id) ?? [];
  const pinning = pinningOf(config);
  return {
    config,
    wirings: planners.map(({ wiring }) => wiring),
    plannedNs: plannedNsOf(config),
    forFollower(id) {
      const patterns = plannersOf(id)
        .map(({ partOf }) => partOf(id))
        .map((part, turn) => ({ ...part, pinning: pinning(id, part.patternId, turn) }));
      return {
        patterns,
        memoryPolicy: memoryPolicyOf(config),
        gpu: gpuPlanOf(config.memory, id, patterns),
        rdmaCm: config.rdmaCm,
      };
    },
    bufferBytesOf: (id, foreignSlots) => sumOf(plannersOf(id), ({ bufferBytesOf }) => bufferBytesOf(id, foreignSlots)),
  };
}
