// The experiments that a fabric check is made of.

import { NS_PER_MS, nsToDuration } from '../../../src-shared/common/duration.ts';
import type { BufferSettings } from '../../../src-shared/model/buffer-settings.ts';
import type { Flow, Metric } from '../../../src-shared/model/fabric/check.ts';
import type { Experiment } from '../../../src-shared/wire/generated/messages.ts';
import { ConnectionType, MessageSizeDistributionType, RdmaOp } from '../../../src-shared/wire/generated/messages.ts';
import { createExperiment } from '../../experiment/experiment.ts';
import { memoryFrom } from '../../experiment/memory.ts';

const MESSAGE_BYTES = 65_536;
/** Soft-RoCE answers on the CPU. Under an adapter's load it misses the usual timeout, and drowns in its own retries. */
export const loads = {
  usual: { leastOutstanding: 32, outstandingPerQp: 4, timeout: 14 },
  softRoce: { leastOutstanding: 8, outstandingPerQp: 1, timeout: 19 },
};
export const PING_BYTES = 8;
const LONGEST_PING_PONG_NS = 200 * NS_PER_MS;
const LONGEST_WARM_UP_NS = 250 * NS_PER_MS;

export interface Effort {
  timeNs: number;
  load: keyof typeof loads;
  buffers?: BufferSettings;
}

function timesOf(metric: Metric, timeNs: number): { windowNs: number; bufferNs: number } {
  const windowNs = metric === 'bandwidth' ? timeNs : Math.min(timeNs / 4, LONGEST_PING_PONG_NS);
  return { windowNs, bufferNs: Math.min(windowNs / 4, LONGEST_WARM_UP_NS) };
}

/** Of one round, without its set-up. */
export function trafficNsOf(metric: Metric, timeNs: number): number {
  const { windowNs, bufferNs } = timesOf(metric, timeNs);
  return windowNs + 2 * bufferNs;
}

/** No traffic: only the test of the paths, which comes before any run. */
export function reachExperiment(groupSize: number): Experiment {
  return createExperiment({ groupSize });
}

/** Pattern n is flow n, whose ends are follower ids. */
export function flowsExperiment(
  groupSize: number,
  flows: readonly Flow[],
  metric: Metric,
  { timeNs, load, buffers = {} }: Effort,
  validates = false,
): Experiment {
  const { leastOutstanding, outstandingPerQp, timeout } = loads[load];
  const { windowNs, bufferNs } = timesOf(metric, timeNs);
  const isBandwidth = metric === 'bandwidth';
  const characteristics = {
    timeout,
    opRatio: [{ opCode: isBandwidth ? RdmaOp.RDMA_OP_WRITE : RdmaOp.RDMA_OP_SEND_RECEIVE, ratio: 1 }],
    messageSizeDistributionType: MessageSizeDistributionType.MESSAGE_SIZE_DISTRIBUTION_FIXED,
    sizeDistributionParamsInBytes: { mean: isBandwidth ? MESSAGE_BYTES : PING_BYTES },
    bufferTime: nsToDuration(bufferNs),
    experimentTime: nsToDuration(windowNs),
  };
  const trafficPatterns = flows.map(({ from: initiator, to: target, queuePairs, label }, index) => ({
    ...(isBandwidth
      ? {
          explicitTraffic: { flows: [{ initiator, target, repeat: queuePairs }] },
          closedLoopMaxOutstanding: Math.max(leastOutstanding, outstandingPerQp * queuePairs),
          validateOpBuffers: validates,
        }
      : { pingpongTraffic: { initiator, target } }),
    globalTrafficId: index,
    trafficCharacteristics: { ...characteristics, firstFlowLabel: label },
    participants: { specificFollowers: { participant: [initiator, target] } },
    connectionType: ConnectionType.CONNECTION_TYPE_RC,
  }));
  return createExperiment({ groupSize, trafficPatterns, memory: memoryFrom(buffers) });
}
