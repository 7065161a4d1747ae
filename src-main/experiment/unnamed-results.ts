// VerbsMarks' bandwidth follower leaves global_traffic_id out of its result, which so reads as pattern 0's.
import { operationMix } from '../../src-shared/rdma/traffic/operations.ts';
import { followerIds, resolveParticipants } from '../../src-shared/rdma/traffic/participants.ts';
import type {
  Experiment,
  PerTrafficResult,
  ResultRequest,
  TrafficPattern,
} from '../../src-shared/wire/generated/messages.ts';
import { type Wiring, wiringOf } from './wiring.ts';

/** A result of ours always has queue pairs or metrics, or else says that it failed. */
function mayBeUnnamed({ globalTrafficId, perQueuePairResults, metrics, status }: PerTrafficResult): boolean {
  return globalTrafficId === 0 && perQueuePairResults.length + metrics.length === 0 && !status?.code;
}

function fits({ throughput }: PerTrafficResult, followerId: number, pattern: TrafficPattern, wiring: Wiring): boolean {
  if (!throughput?.opsPerSecond) return !wiring.initiators.has(followerId);
  const meanBytes = throughput.bytesPerSecond / throughput.opsPerSecond;
  const sizes = operationMix(pattern.trafficCharacteristics, followerId).map(({ sizeBytes }) => sizeBytes);
  return (
    wiring.initiators.has(followerId) && meanBytes > Math.min(...sizes) - 0.5 && meanBytes < Math.max(...sizes) + 0.5
  );
}

/**
 * Gives each such result to a pattern of that follower that has no other: the first whose direction and message
 * size it fits, or else the first. The experiment's patterns must have their ids.
 */
export function resultNamer(experiment: Experiment): (result: ResultRequest) => ResultRequest {
  let wired: { pattern: TrafficPattern; wiring: Wiring }[] | undefined;
  return (result) => {
    const { followerId, perTrafficResults: given } = result;
    if (!given.some(mayBeUnnamed)) return result;
    wired ??= experiment.trafficPatterns.map((pattern) => ({
      pattern,
      wiring: wiringOf(pattern, resolveParticipants(pattern.participants, followerIds(experiment.groupSize))),
    }));
    const named = new Set(given.filter((one) => !mayBeUnnamed(one)).map((one) => one.globalTrafficId));
    const open = wired.filter(
      ({ pattern, wiring }) => wiring.queuePairs.has(followerId) && !named.has(pattern.globalTrafficId),
    );
    const perTrafficResults = given.map((one) => {
      if (!mayBeUnnamed(one)) return one;
      const fitting = open.findIndex(({ pattern, wiring }) => fits(one, followerId, pattern, wiring));
      const [owner] = open.splice(Math.max(fitting, 0), 1);
      return { ...one, globalTrafficId: owner?.pattern.globalTrafficId ?? 0 };
    });
    return { ...result, perTrafficResults };
  };
}
