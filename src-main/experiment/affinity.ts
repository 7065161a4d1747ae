import {
  type Experiment,
  type ThreadAffinityInfo,
  ThreadAffinityType,
} from '../../src-shared/wire/generated/messages.ts';

/** `turn` counts the follower's own patterns, from 0. Cores are not wrapped here: only the agent knows its host. */
export type Pinning = (followerId: number, patternId: number, turn: number) => ThreadAffinityInfo | null;

function pinned(poller: number | undefined, halt = false, poster = poller): ThreadAffinityInfo | null {
  if (poller === undefined || poster === undefined) return null;
  return { cpuToPinPoller: poller, cpuToPinPoster: poster, haltIfFailToPin: halt };
}

export function pinningOf(config: Experiment): Pinning {
  switch (config.threadAffinityType) {
    case ThreadAffinityType.THREAD_AFFINITY_TYPE_NONE:
      return () => null;
    case ThreadAffinityType.THREAD_AFFINITY_PER_TRAFFIC_PATTERN:
      return (_, patternId) => pinned(patternId);
    case ThreadAffinityType.THREAD_AFFINITY_PER_TRAFFIC_PATTERN_STRICT:
      return (_, patternId) => pinned(patternId, true);
    case ThreadAffinityType.THREAD_AFFINITY_TRAFFIC_PATTERN_SEPARATE:
      return (_, patternId) => pinned(2 * patternId, false, 2 * patternId + 1);
    case ThreadAffinityType.THREAD_AFFINITY_TRAFFIC_PATTERN_SEPARATE_STRICT:
      return (_, patternId) => pinned(2 * patternId, true, 2 * patternId + 1);
    case ThreadAffinityType.THREAD_AFFINITY_PER_FOLLOWER_AND_TRAFFIC_PATTERN:
      return (followerId, _, turn) => {
        const first = config.threadAffinityParam?.followerIdToCpuMin[followerId];
        const end = config.threadAffinityParam?.followerIdToCpuMax[followerId];
        return first === undefined || end === undefined ? null : pinned(first + (turn % (end - first)));
      };
    case ThreadAffinityType.THREAD_AFFINITY_EXPLICIT: {
      const entries = config.explicitThreadAffinityParam?.explicitThreadAffinityConfigs ?? [];
      const cores = new Map(entries.map((entry) => [`${entry.followerId}/${entry.trafficPatternId}`, entry.cpuCoreId]));
      return (followerId, patternId) => pinned(cores.get(`${followerId}/${patternId}`));
    }
  }
}
