// The experiments that a fabric check is made of.

import { NS_PER_MS, nsToDuration } from '../../../src-shared/common/duration.ts';
import type { Metric } from '../../../src-shared/model/fabric/check.ts';
import type { Experiment } from '../../../src-shared/wire/generated/messages.ts';
import { ConnectionType, MessageSizeDistributionType, RdmaOp } from '../../../src-shared/wire/generated/messages.ts';
import { createExperiment } from '../../experiment/experiment.ts';

/** Each has a flow label of its own, so that a bond or an ECMP group spreads them. */
const QUEUE_PAIRS = 8;
const MESSAGE_BYTES = 65_536;
/** Soft-RoCE answers on the CPU. Under an adapter's load it misses the usual timeout, and drowns in its own retries. */
const loads = { usual: { outstanding: 32, timeout: 14 }, softRoce: { outstanding: 8, timeout: 19 } };
const PING_BYTES = 8;
const LONGEST_PING_PONG_NS = 200 * NS_PER_MS;
const LONGEST_WARM_UP_NS = 250 * NS_PER_MS;

export interface Effort {
  timeNs: number;
  load: keyof typeof loads;
}

function characteristics(opCode: RdmaOp, sizeBytes: number, windowNs: number, timeout: number) {
  return {
    timeout,
    opRatio: [{ opCode, ratio: 1 }],
    messageSizeDistributionType: MessageSizeDistributionType.MESSAGE_SIZE_DISTRIBUTION_FIXED,
    sizeDistributionParamsInBytes: { mean: sizeBytes },
    bufferTime: nsToDuration(Math.min(windowNs / 4, LONGEST_WARM_UP_NS)),
    experimentTime: nsToDuration(windowNs),
  };
}

/** No traffic: only the test of the paths, which comes before any run. */
export function reachExperiment(groupSize: number): Experiment {
  return createExperiment({ groupSize });
}

/** In pattern n, follower 2n sends to follower 2n + 1. */
export function pairsExperiment(pairCount: number, metric: Metric, { timeNs, load }: Effort): Experiment {
  const { outstanding, timeout } = loads[load];
  const trafficPatterns = Array.from({ length: pairCount }, (_, index) => {
    const ends = { initiator: 2 * index, target: 2 * index + 1 };
    const traffic =
      metric === 'bandwidth'
        ? {
            explicitTraffic: { flows: [{ ...ends, repeat: QUEUE_PAIRS }] },
            closedLoopMaxOutstanding: outstanding,
            trafficCharacteristics: characteristics(RdmaOp.RDMA_OP_WRITE, MESSAGE_BYTES, timeNs, timeout),
          }
        : {
            pingpongTraffic: ends,
            trafficCharacteristics: characteristics(
              RdmaOp.RDMA_OP_SEND_RECEIVE,
              PING_BYTES,
              Math.min(timeNs / 4, LONGEST_PING_PONG_NS),
              timeout,
            ),
          };
    return {
      ...traffic,
      participants: { specificFollowers: { participant: [ends.initiator, ends.target] } },
      connectionType: ConnectionType.CONNECTION_TYPE_RC,
    };
  });
  return createExperiment({ groupSize: 2 * pairCount, trafficPatterns });
}
