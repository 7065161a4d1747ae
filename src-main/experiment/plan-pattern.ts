import { durationToNs } from '../../src-shared/common/duration.ts';
import { meanIntervalNs, mixOf, operationsOf } from '../../src-shared/rdma/traffic/operations.ts';
import { resolveParticipants } from '../../src-shared/rdma/traffic/participants.ts';
import { sendDepthOf } from '../../src-shared/rdma/traffic/queue-depths.ts';
import type { Position } from '../../src-shared/rdma/traffic/shapes.ts';
import { create } from '../../src-shared/wire/codec.ts';
import {
  CompletionQueuePolicy,
  type PatternPlan,
  type PlannedOperation,
  type QueuePairPlan,
  type TrafficPattern,
} from '../../src-shared/wire/generated/messages.ts';
import { rankPlanner } from './collective.ts';
import { closedLoopLimitOf, isPingPong, iterationsOf, loadOf, trafficTypeOf } from './pattern.ts';
import { type Link, type Wiring, wiringOf } from './wiring.ts';

export interface PatternPlanner {
  wiring: Wiring;
  /** A follower's part, not yet pinned: with all its queue pairs, or only those of the given links. */
  partOf: (followerId: number, links?: Link[]) => PatternPlan;
  /** The send depth of the follower's QPs, if it posts on them. */
  depthOf: (followerId: number) => number;
}

function loadFor(
  pattern: TrafficPattern,
  operations: readonly PlannedOperation[],
  followerId: number,
  postingQps: number,
): Pick<PatternPlan, 'openLoop' | 'maxOutstanding'> {
  const { openLoopParameters: open, incastTraffic } = pattern;
  const maxOutstanding = closedLoopLimitOf(pattern, postingQps);
  if (!open) return maxOutstanding === undefined ? {} : { maxOutstanding };
  // An incast's pace is the whole pattern's.
  const own = incastTraffic ? [] : mixOf(operations, followerId);
  const intervalNs = meanIntervalNs(own.length > 0 ? own : mixOf(operations), open.offeredLoadGbps);
  return { openLoop: { meanIntervalNs: intervalNs, arrivals: open.arrivalTimeDistributionType } };
}

/** `older` are the followers that read a ReadyResponse, where each QP may hold the whole closed-loop limit. */
export function patternPlanner(
  pattern: TrafficPattern,
  group: readonly number[],
  older: ReadonlySet<number> = new Set(),
  positions: readonly Position[] = [],
): PatternPlanner {
  const { incastTraffic: incast, pingpongTraffic: pingPong, metricsCollection: metrics } = pattern;
  const participants = resolveParticipants(pattern.participants, group);
  const wiring = wiringOf(pattern, participants, positions);
  const traffic = pattern.trafficCharacteristics ?? create('Characteristics', {});
  const operations = operationsOf(traffic);
  const load = loadOf(pattern);
  const postingQpsOf = (id: number): number => wiring.initiators.get(id) ?? 1;
  // An older follower lays out its slots for the whole limit even where it does not post.
  const depthOf = (id: number, posts = true): number => {
    if (isPingPong(pattern) || older.has(id)) return sendDepthOf(load, 1);
    return posts ? sendDepthOf(loadOf(pattern, postingQpsOf(id)), postingQpsOf(id)) : 0;
  };
  const largestOps = new Map<number, number>();
  const largestOpOf = (id: number): number => {
    const bytes = largestOps.get(id) ?? Math.max(0, ...mixOf(operations, id).map(({ sizeBytes }) => sizeBytes));
    largestOps.set(id, bytes);
    return bytes;
  };
  const queuePairsOf = (id: number, { peer, firstId, count, isInitiator, isTarget }: Link): QueuePairPlan[] =>
    Array.from({ length: count }, (_, index) => ({
      queuePairId: firstId + index,
      peerId: peer,
      isInitiator,
      isTarget,
      maxOpBytes: Math.max(isInitiator ? largestOpOf(id) : 0, isTarget ? largestOpOf(peer) : 0),
      depth: depthOf(id, isInitiator),
      peerDepth: depthOf(peer, isTarget),
      extraReceives: traffic.numPrepostReceiveOps,
    }));

  const forEveryone = {
    patternId: pattern.globalTrafficId,
    trafficType: trafficTypeOf(pattern),
    incast: incast
      ? {
          sinkIds: incast.sinks,
          sourceIds: resolveParticipants(incast.sources, participants),
          degree: incast.degree,
          restNs: durationToNs(incast.rest),
        }
      : null,
    collective: null,
    operations,
    transport: pattern.connectionType,
    trafficClass: traffic.trafficClass,
    firstFlowLabel: traffic.firstFlowLabel,
    timeout: traffic.timeout,
    minRnrTimer: traffic.minRnrTimer,
    sharesCompletionQueues: pattern.completionQueuePolicy === CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_SHARED_CQ,
    sharesReceiveQueue: pattern.sharedReceiveQueue,
    usesEvents: pingPong?.useEvent ?? false,
    batch: load.batch,
    overrideDepth: load.overrideDepth,
    signalsLastOnly: traffic.signalOnlyLastOpInBatch,
    signalEvery: traffic.signalEvery,
    timeEvery: traffic.timeEvery,
    threads: pattern.threads,
    inlineBytes: traffic.inlineThreshold,
    populates: pattern.populateOpBuffers,
    validates: pattern.validateOpBuffers,
    delayNs: durationToNs(traffic.delayTime),
    bufferNs: durationToNs(traffic.bufferTime),
    windowNs: durationToNs(traffic.experimentTime),
    iterations: iterationsOf(pattern),
    maxOperations: traffic.maxOpsToInitiate,
    requiredCompletions: traffic.requiredCompletionsForSuccess,
    pinning: null,
    reportsSeconds: metrics?.enablePerSecondStats ?? false,
    traces: metrics?.enableTracing ?? false,
    traceAfter: metrics?.tracingWarmupIterations ?? 0,
  };
  const partOf = (followerId: number, links = wiring.linksOf(followerId)): PatternPlan => ({
    ...forEveryone,
    followerId,
    pingPong: wiring.pingers
      ? { begins: wiring.pingers.has(followerId), keepsSamples: Boolean(pingPong?.useEvent || pingPong?.sampleLatency) }
      : null,
    queuePairs: links.flatMap((link) => queuePairsOf(followerId, link)),
    ...loadFor(pattern, operations, followerId, postingQpsOf(followerId)),
  });
  if (!pattern.collectiveTraffic) return { wiring, partOf, depthOf };
  const asRank = rankPlanner(pattern, pattern.collectiveTraffic, wiring.rails ?? []);
  return { wiring, partOf: (followerId, links) => asRank(partOf(followerId, links)), depthOf };
}
