// Turns VerbsMarks' ReadyResponse into our plan, under a leader that sends none.
import { durationToNs } from '../../src-shared/common/duration.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { operationsOf } from '../../src-shared/rdma/traffic/operations.ts';
import { resolveParticipants } from '../../src-shared/rdma/traffic/participants.ts';
import { defaultSendDepth, sendDepthOf } from '../../src-shared/rdma/traffic/queue-depths.ts';
import { create } from '../../src-shared/wire/codec.ts';
import {
  CompletionQueuePolicy,
  type FollowerPlan,
  type IncastPlan,
  type PatternPlan,
  type PerFollowerTrafficPattern,
  type QueuePairConfig,
  type QueuePairPlan,
  type ReadyResponse,
  TrafficType,
} from '../../src-shared/wire/generated/messages.ts';

/** That message gives these for each queue pair, and a config can give them only for a pattern. */
const settingsOfPattern = {
  connectionType: 'connection_type',
  trafficClass: 'traffic_class',
  timeout: 'timeout',
  minRnrTimer: 'min_rnr_timer',
  validateOpBuffers: 'validate_op_buffers',
} as const;

function refuseIfTheyDiffer({ queuePairs, globalTrafficPatternId }: PerFollowerTrafficPattern): void {
  for (const [field, name] of Object.entries(settingsOfPattern)) {
    if (new Set(queuePairs.map((queuePair) => queuePair[field as keyof QueuePairConfig])).size === 1) continue;
    const message = `cannot run pattern ${globalTrafficPatternId}, whose queue pairs differ in ${name}.`;
    throw new ProblemError({ kind: 'input', code: 'plan-unrunnable', message });
  }
}

function incastOf(
  { incastTraffic: incast }: PerFollowerTrafficPattern,
  groupIds: readonly number[],
): IncastPlan | null {
  if (!incast) return null;
  const sourceIds = resolveParticipants(incast.sources, groupIds);
  return { sinkIds: incast.sinks, sourceIds, degree: incast.degree, restNs: durationToNs(incast.rest) };
}

function loadOf(source: PerFollowerTrafficPattern): Pick<PatternPlan, 'openLoop' | 'maxOutstanding'> {
  const { openLoopParameters: open, closedLoopMaxOutstanding: maxOutstanding } = source;
  if (!open) return maxOutstanding === undefined ? {} : { maxOutstanding };
  return {
    openLoop: { meanIntervalNs: durationToNs(open.averageInterval), arrivals: open.arrivalTimeDistributionType },
  };
}

/**
 * The message does not say how many QPs the peer posts on, and version 0.1.0 lets each hold the whole closed-loop
 * limit. So the peer is taken to do that, which also gives both ends the same slots.
 */
function queuePairsOf(source: PerFollowerTrafficPattern, batch: number): QueuePairPlan[] {
  const posting = source.queuePairs.filter(({ isInitiator }) => isInitiator).length;
  const maxOutstanding = source.closedLoopMaxOutstanding;
  return source.queuePairs.map((queuePair) => {
    const overrideDepth = queuePair.overrideQueueDepth;
    const whole = overrideDepth || maxOutstanding || queuePair.maxOutstandingOps || defaultSendDepth(batch);
    const own =
      maxOutstanding === undefined ? whole : sendDepthOf({ maxOutstanding: whole, overrideDepth, batch }, posting);
    return {
      queuePairId: queuePair.queuePairId,
      peerId: queuePair.peer,
      isInitiator: queuePair.isInitiator,
      isTarget: queuePair.isTarget,
      maxOpBytes: queuePair.maxOpSize,
      depth: source.trafficType === TrafficType.TRAFFIC_TYPE_PINGPONG ? whole : queuePair.isInitiator ? own : 0,
      peerDepth: whole,
      extraReceives: queuePair.numPrepostReceiveOps,
    };
  });
}

function converted(
  source: PerFollowerTrafficPattern,
  first: QueuePairConfig,
  groupIds: readonly number[],
): PatternPlan {
  refuseIfTheyDiffer(source);
  const traffic = source.trafficCharacteristics ?? create('TrafficCharacteristics', {});
  const batch = Math.max(1, source.numberToPostAtOnce, traffic.batchSize);
  const keepsSamples = source.useEvent || source.pingpongTraffic?.sampleLatency === true;
  return {
    patternId: source.globalTrafficPatternId,
    followerId: source.followerId,
    trafficType: source.trafficType,
    incast: incastOf(source, groupIds),
    pingPong:
      source.trafficType === TrafficType.TRAFFIC_TYPE_PINGPONG
        ? { begins: source.isPingpongInitiator, keepsSamples }
        : null,
    collective: null,
    operations: operationsOf(traffic),
    queuePairs: queuePairsOf(source, batch),
    transport: first.connectionType,
    trafficClass: first.trafficClass,
    firstFlowLabel: 0,
    timeout: first.timeout,
    minRnrTimer: first.minRnrTimer,
    sharesCompletionQueues: source.completionQueuePolicy === CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_SHARED_CQ,
    sharesReceiveQueue: false,
    usesEvents: source.useEvent,
    ...loadOf(source),
    batch,
    overrideDepth: first.overrideQueueDepth,
    signalsLastOnly: traffic.signalOnlyLastOpInBatch,
    signalEvery: 0,
    timeEvery: 0,
    threads: 0,
    inlineBytes: traffic.inlineThreshold,
    populates: source.queuePairs.some(({ populateOpBuffers }) => populateOpBuffers),
    validates: first.validateOpBuffers,
    delayNs: durationToNs(traffic.delayTime) + durationToNs(source.initialDelayBeforePosting),
    bufferNs: durationToNs(traffic.bufferTime),
    windowNs: durationToNs(traffic.experimentTime),
    iterations: source.iterations,
    maxOperations: traffic.maxOpsToInitiate,
    requiredCompletions: traffic.requiredCompletionsForSuccess,
    pinning: source.threadAffinityInfo,
    reportsSeconds: source.metricsCollection?.enablePerSecondStats ?? false,
    traces: source.metricsCollection?.enableTracing ?? false,
    traceAfter: source.metricsCollection?.tracingWarmupIterations ?? 0,
  };
}

export function planFrom(response: ReadyResponse, groupIds: readonly number[]): FollowerPlan {
  const patterns = response.perFollowerTrafficPatterns.flatMap((source) =>
    source.queuePairs[0] ? converted(source, source.queuePairs[0], groupIds) : [],
  );
  return { patterns, memoryPolicy: response.memoryResourcePolicy, gpu: null, rdmaCm: false };
}
