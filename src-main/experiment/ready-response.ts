// A follower's plan in VerbsMarks' message, for followers that do not read ours and for `verbslab plan`.
import { nsToDuration } from '../../src-shared/common/duration.ts';
import { create, type Init } from '../../src-shared/wire/codec.ts';
import {
  CompletionQueuePolicy,
  type ConnectionType,
  type Experiment,
  type Flow,
  type PatternPlan,
  type PerFollowerTrafficPattern,
  type ReadyResponse,
  type TrafficCharacteristics,
  type TrafficPattern,
  TrafficType,
} from '../../src-shared/wire/generated/messages.ts';
import { OK } from '../../src-shared/wire/status.ts';
import { withLoadShares } from './pattern.ts';
import type { Plan } from './plan.ts';
import { measuringIds } from './wiring.ts';

type Fields = Partial<PerFollowerTrafficPattern>;

/** The listed flows that gave the follower queue pairs. Those are numbered in the flows' order. */
function ownFlows(flows: readonly Flow[], { queuePairs }: PatternPlan): Flow[] {
  const ownIds = new Set(queuePairs.map(({ queuePairId }) => queuePairId));
  let nextId = 0;
  return flows.filter(({ repeat }) => {
    const firstId = nextId;
    nextId += Math.max(repeat, 1);
    return ownIds.has(firstId);
  });
}

/** VerbsMarks has no shapes, so a follower is told its own flows. */
function shapeAsFlows({ followerId, queuePairs, pingPong, trafficType, iterations }: PatternPlan): Fields {
  const flows = queuePairs.map(({ peerId, isInitiator, isTarget }) => {
    const begins = pingPong?.begins ?? (isInitiator && (!isTarget || followerId < peerId));
    return { initiator: begins ? followerId : peerId, target: begins ? peerId : followerId, repeat: 1 };
  });
  const { initiator, target } = flows[0] as Flow;
  const bidirectional = queuePairs.every(({ isInitiator, isTarget }) => isInitiator && isTarget);
  if (pingPong) return { pingpongTraffic: create('PingPongTraffic', { initiator, target, iterations }) };
  return trafficType === TrafficType.TRAFFIC_TYPE_BANDWIDTH && flows.length === 1
    ? { bandwidthTraffic: { initiator, target, bidirectional, iterations } }
    : { explicitTraffic: { flows, bidirectional }, trafficType: TrafficType.TRAFFIC_TYPE_EXPLICIT };
}

function trafficOf(source: TrafficPattern, part: PatternPlan): Fields {
  const { explicitTraffic, uniformRandomTraffic, pingpongTraffic, bandwidthTraffic } = source;
  if (source.shapedTraffic) return shapeAsFlows(part);
  if (part.incast) {
    const { sinkIds: sinks, sourceIds, degree, restNs } = part.incast;
    const sources = { specificFollowers: { participant: sourceIds } };
    return { incastTraffic: { sinks, degree, sources, rest: restNs > 0 ? nsToDuration(restNs) : null } };
  }
  if (explicitTraffic) return { explicitTraffic: { ...explicitTraffic, flows: ownFlows(explicitTraffic.flows, part) } };
  if (uniformRandomTraffic) return { uniformRandomTraffic };
  return pingpongTraffic ? { pingpongTraffic } : { bandwidthTraffic };
}

function loadOf({ openLoop, maxOutstanding }: PatternPlan): Fields {
  if (!openLoop) return maxOutstanding === undefined ? {} : { closedLoopMaxOutstanding: maxOutstanding };
  const averageInterval = nsToDuration(openLoop.meanIntervalNs);
  return { openLoopParameters: { averageInterval, arrivalTimeDistributionType: openLoop.arrivals } };
}

/** That message repeats much of the pattern as it was written, which is `source`. */
function converted(source: TrafficPattern, part: PatternPlan): PerFollowerTrafficPattern {
  const traffic = source.trafficCharacteristics ?? create('Characteristics', {});
  const metricsCollection = source.metricsCollection ?? create('MetricsCollection', {});
  const deviceDecides = part.maxOutstanding === 0 && part.overrideDepth === 0;
  return {
    globalTrafficPatternId: part.patternId,
    followerId: part.followerId,
    peers: { participant: [...new Set(part.queuePairs.map(({ peerId }) => peerId))].sort((a, b) => a - b) },
    queuePairs: part.queuePairs.map((queuePair) => ({
      peer: queuePair.peerId,
      queuePairId: queuePair.queuePairId,
      isInitiator: queuePair.isInitiator,
      isTarget: queuePair.isTarget,
      maxOpSize: queuePair.maxOpBytes,
      maxOutstandingOps: deviceDecides ? 0 : Math.max(queuePair.depth, queuePair.peerDepth),
      connectionType: part.transport as ConnectionType,
      validateOpBuffers: part.validates,
      populateOpBuffers: part.populates,
      overrideQueueDepth: source.overrideQueueDepth,
      numPrepostReceiveOps: queuePair.extraReceives,
      trafficClass: part.trafficClass,
      minRnrTimer: part.minRnrTimer,
      timeout: part.timeout,
      metricsCollection,
    })),
    // A pong is whatever the ping was, whoever `initiators` names.
    trafficCharacteristics: create(
      'TrafficCharacteristics',
      withLoadShares(traffic, source.pingpongTraffic?.initiator ?? part.followerId) as Init<TrafficCharacteristics>,
    ),
    trafficType: part.trafficType,
    initialDelayBeforePosting: null,
    numberToPostAtOnce: part.batch,
    threadAffinityInfo: part.pinning,
    isPingpongInitiator: part.pingPong?.begins ?? false,
    iterations: part.iterations,
    useEvent: part.usesEvents,
    completionQueuePolicy: source.completionQueuePolicy || CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_PRIVATE_CQ,
    metricsCollection,
    ...loadOf(part),
    ...trafficOf(source, part),
  };
}

export function readyResponseOf(plan: Plan, followerId: number): ReadyResponse {
  const { patterns, memoryPolicy } = plan.forFollower(followerId);
  const parts = new Map(patterns.map((part) => [part.patternId, part]));
  const perFollowerTrafficPatterns = plan.config.trafficPatterns.flatMap((source) => {
    const part = parts.get(source.globalTrafficId);
    return part ? converted(source, part) : [];
  });
  return { status: OK, perFollowerTrafficPatterns, memoryResourcePolicy: memoryPolicy };
}

/**
 * For a ResultReport, which has no shapes. Between two followers a shape is its flows. A wider ping-pong is given as its
 * first pair, since nothing else tells a reader that the latencies are half round trips.
 */
export function configForReport(plan: Plan): Experiment {
  const trafficPatterns = plan.config.trafficPatterns.map((pattern, index) => {
    const wiring = plan.wirings[index];
    if (!pattern.shapedTraffic || !wiring || (!wiring.pingers && wiring.queuePairs.size > 2)) return pattern;
    const { patterns } = plan.forFollower(measuringIds(wiring)[0] ?? 0);
    const part = patterns.find(({ patternId }) => patternId === pattern.globalTrafficId);
    if (!part) return pattern;
    const { trafficType: _type, ...flows } = shapeAsFlows(part);
    const load = { outstandingPerQp: undefined, closedLoopMaxOutstanding: part.maxOutstanding };
    return { ...pattern, shapedTraffic: undefined, ...load, ...(flows as Partial<TrafficPattern>) };
  });
  return { ...plan.config, trafficPatterns };
}
