// Turns VerbsMarks' ReadyResponse into our plan, under a leader that sends none.
import { durationToNs } from '../../src-shared/common/duration.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { defaultSendDepth } from '../../src-shared/rdma/traffic/buffer-layout.ts';
import { operationsOf } from '../../src-shared/rdma/traffic/operations.ts';
import { resolveParticipants } from '../../src-shared/rdma/traffic/participants.ts';
import { create } from '../../src-shared/wire/codec.ts';
import {
  CompletionQueuePolicy,
  type FollowerPlan,
  type IncastPlan,
  type PatternPlan,
  type PerFollowerTrafficPattern,
  type QueuePairConfig,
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
    operations: operationsOf(traffic),
    queuePairs: source.queuePairs.map((queuePair) => ({
      queuePairId: queuePair.queuePairId,
      peerId: queuePair.peer,
      isInitiator: queuePair.isInitiator,
      isTarget: queuePair.isTarget,
      maxOpBytes: queuePair.maxOpSize,
      depth:
        queuePair.overrideQueueDepth ||
        source.closedLoopMaxOutstanding ||
        queuePair.maxOutstandingOps ||
        defaultSendDepth(batch),
      extraReceives: queuePair.numPrepostReceiveOps,
    })),
    transport: first.connectionType,
    trafficClass: first.trafficClass,
    timeout: first.timeout,
    minRnrTimer: first.minRnrTimer,
    sharesCompletionQueues: source.completionQueuePolicy === CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_SHARED_CQ,
    usesEvents: source.useEvent,
    ...loadOf(source),
    batch,
    signalsLastOnly: traffic.signalOnlyLastOpInBatch,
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
  return { patterns, memoryPolicy: response.memoryResourcePolicy };
}
