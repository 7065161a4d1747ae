// The experiments that a fabric check is made of.
import { create } from '../../proto/codec.ts';
import { NS_PER_MS, nsToDuration } from '../../proto/duration.ts';
import type { Metric } from '../../proto/fabric-check.ts';
import { ConnectionType, MessageSizeDistributionType, RdmaOp } from '../../proto/generated/messages.ts';
import { type Plan, planExperiment } from '../experiment/plan.ts';

/** Each has a flow label of its own, so that a bond or an ECMP group spreads them. */
const QUEUE_PAIRS = 8;
const MESSAGE_BYTES = 65_536;
const OUTSTANDING = 32;
const PING_BYTES = 8;
const LONGEST_PING_PONG_NS = 200 * NS_PER_MS;
const LONGEST_WARM_UP_NS = 250 * NS_PER_MS;

function characteristics(opCode: RdmaOp, sizeBytes: number, windowNs: number) {
  return {
    opRatio: [{ opCode, ratio: 1 }],
    messageSizeDistributionType: MessageSizeDistributionType.MESSAGE_SIZE_DISTRIBUTION_FIXED,
    sizeDistributionParamsInBytes: { mean: sizeBytes },
    bufferTime: nsToDuration(Math.min(windowNs / 4, LONGEST_WARM_UP_NS)),
    experimentTime: nsToDuration(windowNs),
  };
}

/** No traffic: only the test of the paths, which comes before any run. */
export function reachPlan(groupSize: number): Plan {
  return planExperiment(create('LeaderConfig', { groupSize }));
}

/** In pattern n, follower 2n sends to follower 2n + 1. */
export function pairsPlan(pairCount: number, metric: Metric, timeNs: number): Plan {
  const trafficPatterns = Array.from({ length: pairCount }, (_, index) => {
    const ends = { initiator: 2 * index, target: 2 * index + 1 };
    const traffic =
      metric === 'bandwidth'
        ? {
            explicitTraffic: { flows: [{ ...ends, repeat: QUEUE_PAIRS }] },
            closedLoopMaxOutstanding: OUTSTANDING,
            trafficCharacteristics: characteristics(RdmaOp.RDMA_OP_WRITE, MESSAGE_BYTES, timeNs),
          }
        : {
            pingpongTraffic: ends,
            trafficCharacteristics: characteristics(
              RdmaOp.RDMA_OP_SEND_RECEIVE,
              PING_BYTES,
              Math.min(timeNs / 4, LONGEST_PING_PONG_NS),
            ),
          };
    return {
      ...traffic,
      participants: { specificFollowers: { participant: [ends.initiator, ends.target] } },
      connectionType: ConnectionType.CONNECTION_TYPE_RC,
    };
  });
  return planExperiment(create('LeaderConfig', { groupSize: 2 * pairCount, trafficPatterns }));
}
