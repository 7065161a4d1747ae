// What each parameter of a VerbsMarks sweep does to the template.

import { formatCount } from '../../../src-shared/common/units.ts';
import type { ParameterValue } from '../../../src-shared/model/campaigns/record.ts';
import { operationNames } from '../../../src-shared/rdma/traffic/operations.ts';
import { followerIds, resolveParticipants } from '../../../src-shared/rdma/traffic/participants.ts';
import {
  ArrivalTimeDistributionType,
  type Characteristics,
  type Experiment,
  type OperationRatio,
  type SweepParameters,
  ThreadAffinityType,
  type TrafficPattern,
} from '../../../src-shared/wire/generated/messages.ts';
import { withDefaultRatios } from '../defaults.ts';
import { atUsualSize } from '../group.ts';
import { campaignLimits, limits } from '../limits.ts';
import { patternIds, sizesAreByOperation } from '../pattern.ts';
import { wiringOf } from '../wiring.ts';

export interface SweepRule<Value> {
  /** The config's fields that it sets. */
  fields: string[];
  /** Says why not, if it does not fit. */
  apply(config: Experiment, value: Value): string | undefined;
  /** For a number. */
  range?: [least: number, most: number];
  /** By default, as the number is written. */
  shown?(value: Value): ParameterValue;
  /** Its whole part of a file's name. By default, its name and value. */
  inFileName?(value: Value): string;
}

/** Changes that part of each pattern which has it, and returns `misfit` if none has. */
function inEach<Part>(
  { trafficPatterns }: Experiment,
  partOf: (pattern: TrafficPattern) => Part | null | undefined,
  misfit: string,
  change: (part: Part) => unknown,
): string | undefined {
  const parts = trafficPatterns.map(partOf).filter((part) => part !== null && part !== undefined);
  for (const part of parts) change(part);
  return parts.length === 0 ? misfit : undefined;
}

function setTraffic(config: Experiment, fields: Partial<Characteristics>): string | undefined {
  const misfit = 'No pattern of the template has traffic_characteristics.';
  return inEach(
    config,
    (pattern) => pattern.trafficCharacteristics,
    misfit,
    (traffic) => Object.assign(traffic, fields),
  );
}

function setThreads(config: Experiment, count: number): string | undefined {
  const patterns = config.trafficPatterns.slice(0, count);
  const [first] = patterns;
  if (!first) return 'The template has no pattern to copy.';
  if (count * (first.explicitTraffic?.flows.length ?? 0) > campaignLimits.sweptFlows) return tooManyFlows();
  for (let id = Math.max(...patternIds(patterns)) + 1; patterns.length < count; id++) {
    patterns.push({ ...structuredClone(first), globalTrafficId: id });
  }
  config.trafficPatterns = patterns;
  // `pinThreads` needs a sound config, so it comes last.
  config.threadAffinityType = ThreadAffinityType.THREAD_AFFINITY_TYPE_NONE;
  config.threadAffinityParam = null;
  config.explicitThreadAffinityParam = null;
  return undefined;
}

/** Puts the patterns on cores 1, 2, ... of every follower that has a part in them. */
export function pinThreads(config: Experiment): void {
  // Cores are listed follower by follower, which takes a size.
  Object.assign(config, atUsualSize(config));
  const ids = patternIds(config.trafficPatterns);
  const explicitThreadAffinityConfigs = config.trafficPatterns.flatMap((pattern, index) => {
    const { queuePairs } = wiringOf(pattern, resolveParticipants(pattern.participants, followerIds(config.groupSize)));
    const members = [...queuePairs.keys()].sort((a, b) => a - b);
    return members.map((followerId) => ({ followerId, trafficPatternId: ids[index] ?? 0, cpuCoreId: index + 1 }));
  });
  config.threadAffinityType = ThreadAffinityType.THREAD_AFFINITY_EXPLICIT;
  config.explicitThreadAffinityParam = { explicitThreadAffinityConfigs };
}

const tooManyFlows = (): string =>
  `The config would list over ${formatCount(campaignLimits.sweptFlows)} flows. Use number_of_repeats for many queue pairs.`;
const withFlows = ({ explicitTraffic }: TrafficPattern) => (explicitTraffic?.flows[0] ? explicitTraffic : null);
const withFlowsOrShape = (pattern: TrafficPattern) => pattern.shapedTraffic ?? withFlows(pattern);
const needsFlows = (name: string): string =>
  `${name} needs a pattern with explicit_traffic, and the template has none.`;

function operationText({ opCode, ratio }: OperationRatio): string {
  return `${operationNames[opCode].toLowerCase().replace('_', '')}-${ratio}`;
}

function arrivalName(type: ArrivalTimeDistributionType): string {
  return Object.entries(ArrivalTimeDistributionType).find(([, value]) => value === type)?.[0] ?? '';
}

/** In the order in which they vary, slowest first. */
export const sweepRules: { [Name in keyof SweepParameters]: SweepRule<SweepParameters[Name][number]> } = {
  numberOfThreads: { fields: [], range: [1, limits.patterns], apply: setThreads },
  numberOfQps: {
    fields: ['flows'],
    range: [1, campaignLimits.sweptFlows],
    apply: (config, count) =>
      count * config.trafficPatterns.filter(withFlows).length > campaignLimits.sweptFlows
        ? tooManyFlows()
        : inEach(config, withFlowsOrShape, needsFlows('number_of_qps'), (traffic) => {
            if ('shape' in traffic) traffic.qpsPerFlow = count;
            else traffic.flows = traffic.flows.slice(0, 1).flatMap((flow) => Array.from({ length: count }, () => flow));
          }),
  },
  numberOfRepeats: {
    fields: ['repeat'],
    apply: (config, repeat) =>
      inEach(config, withFlowsOrShape, needsFlows('number_of_repeats'), (traffic) => {
        if ('shape' in traffic) traffic.qpsPerFlow = Math.max(traffic.qpsPerFlow, 1) * repeat;
        else traffic.flows = traffic.flows.map((flow) => ({ ...flow, repeat }));
      }),
  },
  messageSizes: {
    fields: ['size_distribution_params_in_bytes'],
    apply: (config, size) =>
      config.trafficPatterns.some(({ trafficCharacteristics: traffic }) => traffic && sizesAreByOperation(traffic))
        ? 'message_sizes would change nothing in a pattern with MESSAGE_SIZE_DISTRIBUTION_BY_OPS. Sweep op_size in op_ratio_configs.'
        : setTraffic(config, { sizeDistributionParamsInBytes: { mean: size, min: size, max: size } }),
  },
  opRatioConfigs: {
    fields: ['op_ratio'],
    apply: (config, { opRatio }) => setTraffic(config, { opRatio: withDefaultRatios(opRatio) }),
    shown({ opRatio }) {
      // Mixes may differ in their sizes alone, which a file's name leaves out.
      const parts = withDefaultRatios(opRatio).map(
        (one) => `${operationText(one)}${one.opSize ? `x${one.opSize}B` : ''}`,
      );
      return { text: parts.join('_'), number: null };
    },
    inFileName: ({ opRatio }) => withDefaultRatios(opRatio).map(operationText).join('_'),
  },
  offeredLoads: {
    fields: ['open_loop_parameters'],
    apply(config, offeredLoadGbps) {
      for (const pattern of config.trafficPatterns) {
        const arrivalTimeDistributionType = pattern.openLoopParameters?.arrivalTimeDistributionType ?? 0;
        pattern.openLoopParameters = { offeredLoadGbps, arrivalTimeDistributionType };
        pattern.closedLoopMaxOutstanding = pattern.outstandingPerQp = undefined;
      }
      return undefined;
    },
    inFileName: (load) => `offeredloads-${load.toFixed(10)}`,
  },
  arrivalTimeDistributionType: {
    fields: ['arrival_time_distribution_type'],
    apply: (config, type) =>
      inEach(
        config,
        (pattern) => pattern.openLoopParameters,
        'arrival_time_distribution_type needs an open loop, and the template has none. Add offered_loads.',
        (load) => (load.arrivalTimeDistributionType = type),
      ),
    shown: (type) => ({ text: arrivalName(type), number: null }),
  },
  maxOutstandingOps: {
    fields: ['closed_loop_max_outstanding'],
    apply(config, limit) {
      for (const pattern of config.trafficPatterns) {
        pattern.closedLoopMaxOutstanding = limit;
        pattern.openLoopParameters = pattern.outstandingPerQp = undefined;
      }
      return undefined;
    },
  },
  inlineThreshold: {
    fields: ['inline_threshold'],
    apply: (config, inlineThreshold) => setTraffic(config, { inlineThreshold }),
  },
  batchSize: { fields: ['batch_size'], apply: (config, batchSize) => setTraffic(config, { batchSize }) },
  experimentTimeSeconds: {
    fields: ['experiment_time'],
    apply: (config, seconds) => setTraffic(config, { experimentTime: { seconds, nanos: 0 } }),
  },
  trafficClass: { fields: ['traffic_class'], apply: (config, trafficClass) => setTraffic(config, { trafficClass }) },
  iterations: {
    fields: ['iterations'],
    apply: (config, iterations) =>
      inEach(
        config,
        (pattern) => pattern.bandwidthTraffic ?? pattern.pingpongTraffic ?? pattern.shapedTraffic,
        'iterations needs a pattern with bandwidth_traffic or pingpong_traffic, and the template has none. To repeat each run, use experiment_iterations.',
        (traffic) => (traffic.iterations = iterations),
      ),
  },
};
