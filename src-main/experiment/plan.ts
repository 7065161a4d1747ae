import { create } from '../../proto/codec.ts';
import { durationToNs, nsToDuration } from '../../proto/duration.ts';
import {
  CompletionQueuePolicy,
  type GlobalTrafficPattern,
  type LeaderConfig,
  type MemoryResourcePolicy,
  PdAllocationPolicy,
  type PerFollowerTrafficPattern,
  QpMrMapping,
  type QueuePairConfig,
  type ReadyResponse,
  type TrafficCharacteristics,
} from '../../proto/generated/messages.ts';
import { meanIntervalNs, operationMix } from '../../proto/operations.ts';
import { followerIds, resolveParticipants } from '../../proto/participants.ts';
import { pinningOf } from './affinity.ts';
import { batchOf, endNs, iterationsOf, patternIds, sendDepthOf, trafficTypeOf, withLoadShares } from './pattern.ts';
import { type Link, wiringOf } from './wiring.ts';

export interface Plan {
  /** As it runs: ids and expected_offered_load_ratio are filled in. */
  config: LeaderConfig;
  /** The longest pattern's delay, buffers and time. */
  plannedNs: number;
  /** Made on each call, in time proportional to that follower's part. Plans share sub-messages: do not change them. */
  forFollower(id: number): ReadyResponse;
}

type Part = Partial<PerFollowerTrafficPattern>;

function memoryPolicyOf({ memoryResourcePolicy: policy }: LeaderConfig): MemoryResourcePolicy {
  const pdAllocationPolicy = policy?.pdAllocationPolicy || PdAllocationPolicy.PD_PER_QP;
  return policy?.qpMrMapping === QpMrMapping.QP_USES_MRS_IN_PD || policy?.numMrsPerPd !== undefined
    ? { pdAllocationPolicy, qpMrMapping: QpMrMapping.QP_USES_MRS_IN_PD, numMrsPerPd: policy.numMrsPerPd ?? 1 }
    : { pdAllocationPolicy, qpMrMapping: QpMrMapping.QP_HAS_DEDICATED_MRS, numMrsPerQp: policy?.numMrsPerQp ?? 1 };
}

function loadFor(pattern: GlobalTrafficPattern, followerId: number): Part {
  const { openLoopParameters: open, closedLoopMaxOutstanding } = pattern;
  if (!open) return closedLoopMaxOutstanding === undefined ? {} : { closedLoopMaxOutstanding };
  const own = operationMix(pattern.trafficCharacteristics, followerId);
  const mix = own.length > 0 ? own : operationMix(pattern.trafficCharacteristics);
  const averageInterval = nsToDuration(meanIntervalNs(mix, open.offeredLoadGbps));
  return { openLoopParameters: { averageInterval, arrivalTimeDistributionType: open.arrivalTimeDistributionType } };
}

/** The traffic oneof, as one follower with these links gets it. */
function forwarder(pattern: GlobalTrafficPattern, participants: number[]): (links: readonly Link[]) => Part {
  const { explicitTraffic, incastTraffic, uniformRandomTraffic, pingpongTraffic, bandwidthTraffic } = pattern;
  if (explicitTraffic) {
    return (links) => ({ explicitTraffic: { ...explicitTraffic, flows: links.flatMap(({ flow }) => flow ?? []) } });
  }
  if (incastTraffic) {
    const sources = { specificFollowers: { participant: resolveParticipants(incastTraffic.sources, participants) } };
    const rest = durationToNs(incastTraffic.rest) > 0 ? incastTraffic.rest : null;
    return () => ({ incastTraffic: { ...incastTraffic, sources, rest } });
  }
  if (uniformRandomTraffic) return () => ({ uniformRandomTraffic });
  return () => (pingpongTraffic ? { pingpongTraffic } : { bandwidthTraffic });
}

function trafficOf(pattern: GlobalTrafficPattern): TrafficCharacteristics {
  const traffic = pattern.trafficCharacteristics ?? create('TrafficCharacteristics', {});
  if (!pattern.pingpongTraffic) return traffic;
  // The target answers with the same operation, whoever `initiators` names.
  return { ...traffic, opRatio: traffic.opRatio.map((entry) => ({ ...entry, initiators: [] })) };
}

/** Gives each follower's part in one pattern, or null where it has none. */
function patternPlanner(
  pattern: GlobalTrafficPattern,
  group: readonly number[],
): (followerId: number) => PerFollowerTrafficPattern | null {
  const participants = resolveParticipants(pattern.participants, group);
  const wiring = wiringOf(pattern, participants);
  const forwarded = forwarder(pattern, participants);
  const traffic = trafficOf(pattern);
  const metricsCollection = pattern.metricsCollection ?? create('MetricsCollection', {});
  const maxOutstandingOps = sendDepthOf(pattern);
  const largestOps = new Map<number, number>();
  const largestOpOf = (id: number): number => {
    const bytes = largestOps.get(id) ?? Math.max(0, ...operationMix(traffic, id).map(({ sizeBytes }) => sizeBytes));
    largestOps.set(id, bytes);
    return bytes;
  };
  const queuePairsOf = (id: number, { peer, firstId, count, isInitiator, isTarget }: Link): QueuePairConfig[] =>
    Array.from({ length: count }, (_, index) => ({
      peer,
      queuePairId: firstId + index,
      isInitiator,
      isTarget,
      maxOpSize: Math.max(isInitiator ? largestOpOf(id) : 0, isTarget ? largestOpOf(peer) : 0),
      maxOutstandingOps,
      connectionType: pattern.connectionType,
      validateOpBuffers: pattern.validateOpBuffers,
      populateOpBuffers: pattern.populateOpBuffers,
      overrideQueueDepth: pattern.overrideQueueDepth,
      numPrepostReceiveOps: traffic.numPrepostReceiveOps,
      trafficClass: traffic.trafficClass,
      minRnrTimer: traffic.minRnrTimer,
      timeout: traffic.timeout,
      metricsCollection,
    }));

  return (followerId) => {
    const links = wiring.linksOf(followerId);
    if (links.length === 0) return null;
    return {
      globalTrafficPatternId: pattern.globalTrafficId,
      followerId,
      peers: { participant: [...new Set(links.map(({ peer }) => peer))].sort((a, b) => a - b) },
      queuePairs: links.flatMap((link) => queuePairsOf(followerId, link)),
      trafficCharacteristics: withLoadShares(traffic, followerId),
      trafficType: trafficTypeOf(pattern),
      initialDelayBeforePosting: null,
      numberToPostAtOnce: batchOf(pattern),
      threadAffinityInfo: null,
      isPingpongInitiator: pattern.pingpongTraffic?.initiator === followerId,
      iterations: iterationsOf(pattern),
      useEvent: pattern.pingpongTraffic?.useEvent ?? false,
      completionQueuePolicy: pattern.completionQueuePolicy || CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_PRIVATE_CQ,
      metricsCollection,
      ...loadFor(pattern, followerId),
      ...forwarded(links),
    };
  };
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
        .flatMap((partOf) => partOf(id) ?? [])
        .map((part, turn) => ({ ...part, threadAffinityInfo: pinning(id, part.globalTrafficPatternId, turn) })),
      memoryResourcePolicy: memoryPolicyOf(config),
    }),
  };
}
