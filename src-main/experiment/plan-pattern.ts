import { durationToNs, nsToDuration } from '../../src-shared/common/duration.ts';
import { meanIntervalNs, operationMix } from '../../src-shared/rdma/traffic/operations.ts';
import { resolveParticipants } from '../../src-shared/rdma/traffic/participants.ts';
import { create } from '../../src-shared/wire/codec.ts';
import {
  CompletionQueuePolicy,
  type GlobalTrafficPattern,
  type PerFollowerTrafficPattern,
  type QueuePairConfig,
} from '../../src-shared/wire/generated/messages.ts';
import { batchOf, iterationsOf, sendDepthOf, trafficTypeOf, withLoadShares } from './pattern.ts';
import { type Link, type Wiring, wiringOf } from './wiring.ts';

export interface PatternPlanner {
  wiring: Wiring;
  /** A follower's part, not yet pinned: with all its queue pairs, or only those of the given links. */
  partOf: (followerId: number, links?: Link[]) => PerFollowerTrafficPattern;
}

type Part = Partial<PerFollowerTrafficPattern>;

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

export function patternPlanner(pattern: GlobalTrafficPattern, group: readonly number[]): PatternPlanner {
  const participants = resolveParticipants(pattern.participants, group);
  const wiring = wiringOf(pattern, participants);
  const forwarded = forwarder(pattern, participants);
  const traffic = pattern.trafficCharacteristics ?? create('TrafficCharacteristics', {});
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

  const partOf = (followerId: number, links = wiring.linksOf(followerId)): PerFollowerTrafficPattern => ({
    globalTrafficPatternId: pattern.globalTrafficId,
    followerId,
    peers: { participant: [...new Set(links.map(({ peer }) => peer))].sort((a, b) => a - b) },
    queuePairs: links.flatMap((link) => queuePairsOf(followerId, link)),
    // A pong is whatever the ping was, whoever `initiators` names.
    trafficCharacteristics: withLoadShares(traffic, pattern.pingpongTraffic?.initiator ?? followerId),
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
  });
  return { wiring, partOf };
}
