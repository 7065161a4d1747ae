// What follows from one pattern's fields, for the checks, the plan and the overview alike.

import { sumOf } from '../../src-shared/common/collections.ts';
import { durationToNs } from '../../src-shared/common/duration.ts';
import type { Load } from '../../src-shared/rdma/traffic/queue-depths.ts';
import {
  type Characteristics,
  MessageSizeDistributionType,
  type OperationRatio,
  type TrafficPattern,
  TrafficType,
} from '../../src-shared/wire/generated/messages.ts';

export function isPingPong({ pingpongTraffic, shapedTraffic }: TrafficPattern): boolean {
  return Boolean(pingpongTraffic ?? shapedTraffic?.pingPong);
}

/** One operation as fast as it goes. With one in flight it is a test of latency, in which none may go untimed. */
function isStream(pattern: TrafficPattern): boolean {
  const limit = closedLoopLimitOf(pattern, 1);
  return limit !== undefined && limit !== 1 && pattern.trafficCharacteristics?.opRatio.length === 1;
}

export function trafficTypeOf(pattern: TrafficPattern): TrafficType {
  if (isPingPong(pattern)) return TrafficType.TRAFFIC_TYPE_PINGPONG;
  if (pattern.shapedTraffic)
    return isStream(pattern) ? TrafficType.TRAFFIC_TYPE_BANDWIDTH : TrafficType.TRAFFIC_TYPE_EXPLICIT;
  if (pattern.explicitTraffic ?? pattern.collectiveTraffic) return TrafficType.TRAFFIC_TYPE_EXPLICIT;
  if (pattern.uniformRandomTraffic) return TrafficType.TRAFFIC_TYPE_UNIFORM_RANDOM;
  if (pattern.incastTraffic) return TrafficType.TRAFFIC_TYPE_INCAST;
  return pattern.bandwidthTraffic ? TrafficType.TRAFFIC_TYPE_BANDWIDTH : TrafficType.TRAFFIC_TYPE_UNKNOWN;
}

/** An id other than 0 stays, and the rest get the lowest unused ones. */
export function patternIds(patterns: readonly TrafficPattern[]): number[] {
  const taken = new Set(patterns.map(({ globalTrafficId }) => globalTrafficId).filter((id) => id !== 0));
  let next = 0;
  return patterns.map(({ globalTrafficId }) => {
    if (globalTrafficId !== 0) return globalTrafficId;
    while (taken.has(next)) next++;
    return next++;
  });
}

export function batchOf(pattern: TrafficPattern): number {
  return Math.max(pattern.trafficCharacteristics?.batchSize ?? 0, 1);
}

export function iterationsOf(pattern: TrafficPattern): number {
  return (
    (pattern.pingpongTraffic ?? pattern.bandwidthTraffic ?? pattern.shapedTraffic ?? pattern.collectiveTraffic)
      ?.iterations ?? 0
  );
}

/** For an initiator that posts on that many QPs. Undefined if the loop is not closed. */
export function closedLoopLimitOf(pattern: TrafficPattern, queuePairs: number): number | undefined {
  const { closedLoopMaxOutstanding, outstandingPerQp } = pattern;
  return outstandingPerQp === undefined ? closedLoopMaxOutstanding : outstandingPerQp * queuePairs;
}

export function loadOf(pattern: TrafficPattern, queuePairs = 1): Load {
  const maxOutstanding = closedLoopLimitOf(pattern, queuePairs);
  return { maxOutstanding, overrideDepth: pattern.overrideQueueDepth, batch: batchOf(pattern) };
}

/** How long initiators post: the window, and a buffer on each side. */
export function postingNs({ trafficCharacteristics: traffic }: TrafficPattern): number {
  return 2 * durationToNs(traffic?.bufferTime) + durationToNs(traffic?.experimentTime);
}

export function endNs(pattern: TrafficPattern): number {
  return durationToNs(pattern.trafficCharacteristics?.delayTime) + postingNs(pattern);
}

export function sizesAreByOperation(traffic: Characteristics): boolean {
  return traffic.messageSizeDistributionType === MessageSizeDistributionType.MESSAGE_SIZE_DISTRIBUTION_BY_OPS;
}

/** Fills in each operation's share of the bytes that one follower posts or, with no id, of the whole mix. */
export function withLoadShares(traffic: Characteristics, followerId?: number): Characteristics {
  const bytesOf = ({ ratio, opSize, initiators }: OperationRatio) => {
    const posted = followerId === undefined || initiators.length === 0 || initiators.includes(followerId);
    return posted ? ratio * (sizesAreByOperation(traffic) ? opSize : 1) : 0;
  };
  const total = sumOf(traffic.opRatio, bytesOf);
  const shareOf = (entry: OperationRatio) => (total > 0 ? bytesOf(entry) / total : 0);
  return {
    ...traffic,
    opRatio: traffic.opRatio.map((entry) => ({ ...entry, expectedOfferedLoadRatio: shareOf(entry) })),
  };
}

/** The followers that some operation's `initiators` names. All others post the same mix. */
export function namedInitiators(traffic: Characteristics | null): Set<number> {
  return new Set(traffic?.opRatio.flatMap(({ initiators }) => initiators));
}
