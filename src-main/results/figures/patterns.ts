// What a config says of each pattern, before anything is measured.

import { durationToNs } from '../../../src-shared/common/duration.ts';
import type { LatencyMeasure, PatternRecord } from '../../../src-shared/model/runs/record.ts';
import { followerIds, resolveParticipants } from '../../../src-shared/rdma/traffic/participants.ts';
import { nameOfShape } from '../../../src-shared/rdma/traffic/shapes.ts';
import { transportOf, transportsByName } from '../../../src-shared/rdma/traffic/traits.ts';
import {
  type Experiment,
  LatencyKind,
  Rails,
  type TrafficPattern,
  TrafficType,
} from '../../../src-shared/wire/generated/messages.ts';
import { endNs, isPingPong, iterationsOf, trafficTypeOf } from '../../experiment/pattern.ts';
import { measuringIds, type Wiring, wiringOf } from '../../experiment/wiring.ts';
import { describeCollective } from '../collective/figures.ts';

const trafficNames: Record<TrafficType, PatternRecord['traffic']> = {
  [TrafficType.TRAFFIC_TYPE_UNKNOWN]: 'unknown',
  [TrafficType.TRAFFIC_TYPE_EXPLICIT]: 'explicit',
  [TrafficType.TRAFFIC_TYPE_UNIFORM_RANDOM]: 'uniform-random',
  [TrafficType.TRAFFIC_TYPE_INCAST]: 'incast',
  [TrafficType.TRAFFIC_TYPE_PINGPONG]: 'ping-pong',
  [TrafficType.TRAFFIC_TYPE_BANDWIDTH]: 'bandwidth',
};

export function measureOf(kind: LatencyKind, connection: PatternRecord['connection']): LatencyMeasure {
  const local = !transportsByName[connection].isReliable;
  switch (kind) {
    case LatencyKind.LATENCY_POST_TO_COMPLETION:
      return local ? 'post-to-local-completion' : 'post-to-completion';
    case LatencyKind.LATENCY_DUE_TO_COMPLETION:
      return local ? 'due-to-local-completion' : 'due-to-completion';
    case LatencyKind.LATENCY_HALF_ROUND_TRIP:
      return 'half-round-trip';
    default:
      return 'unstated';
  }
}

/** Only our own followers are known to time from the due instant. */
export function foreignMeasure({ measure }: PatternRecord): LatencyMeasure {
  return measure.startsWith('due') ? 'unstated' : measure;
}

function latencyKindOf(pattern: TrafficPattern): LatencyKind {
  if (isPingPong(pattern)) return LatencyKind.LATENCY_HALF_ROUND_TRIP;
  const scheduled = pattern.incastTraffic ?? pattern.openLoopParameters;
  return scheduled ? LatencyKind.LATENCY_DUE_TO_COMPLETION : LatencyKind.LATENCY_POST_TO_COMPLETION;
}

/** Who initiates in a shape is known only from the plan's `wirings`. */
export function describePatterns(config: Experiment, wirings: readonly Wiring[] = []): PatternRecord[] {
  const group = followerIds(config.groupSize);
  return config.trafficPatterns.map((pattern, index) => {
    const traits = pattern.trafficCharacteristics;
    const { shapedTraffic: shaped, collectiveTraffic: collective } = pattern;
    const wiring =
      wirings[index] ??
      wiringOf(pattern, (shaped ?? collective) ? [] : resolveParticipants(pattern.participants, group));
    const connection = transportOf(pattern.connectionType).name;
    const startNs = durationToNs(traits?.delayTime);
    const windowStartNs = startNs + durationToNs(traits?.bufferTime);
    return {
      id: pattern.globalTrafficId,
      traffic: collective ? 'collective' : trafficNames[trafficTypeOf(pattern)],
      ...(collective && { collective: describeCollective(collective, wiring.rails ?? []) }),
      ...(shaped && { shape: nameOfShape(shaped.shape), rails: shaped.rails === Rails.RAILS_CROSS ? 'cross' : 'same' }),
      connection,
      ...(pattern.sharedReceiveQueue && { sharedReceiveQueue: true }),
      measure: measureOf(latencyKindOf(pattern), connection),
      initiatorIds: measuringIds(wiring),
      startNs,
      windowStartNs,
      windowEndNs: windowStartNs + durationToNs(traits?.experimentTime),
      endNs: endNs(pattern),
      iterations: iterationsOf(pattern) || null,
      maxOperations: traits?.maxOpsToInitiate || null,
      totals: null,
      byOperation: [],
      dueToPost: null,
      postToCompletion: null,
      neverPosted: null,
      datagrams: null,
      burstTimes: null,
      fabricSkewNs: null,
    };
  });
}
