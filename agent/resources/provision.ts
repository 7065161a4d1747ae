// Everything that a follower's plan needs from the device, up to unconnected queue pairs.

import { sumOf } from '../../src-shared/common/collections.ts';
import { formatBytes } from '../../src-shared/common/units.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { type EndLayout, layOutEnd, requestedDepth } from '../../src-shared/rdma/traffic/buffer-layout.ts';
import {
  type PerFollowerTrafficPattern,
  type QueuePairConfig,
  RdmaOp,
  type ReadyResponse,
  TrafficType,
} from '../../src-shared/wire/generated/messages.ts';
import type { End } from './connect.ts';
import { type MemoryTotals, provideMemory } from './memory.ts';
import type { Port } from './port.ts';
import { grantedDepth, isDatagram, provideQueues } from './queues.ts';

export interface TrafficEnd extends End {
  config: QueuePairConfig;
  layout: EndLayout;
}

export interface PatternResources<Own = TrafficEnd> {
  pattern: PerFollowerTrafficPattern;
  ends: Own[];
  /** Over all the pattern's queue pairs. In open loop, what their queues hold. */
  maxOutstanding: number;
  completionQueues: number;
}

export interface Provision {
  patterns: PatternResources[];
  totals: MemoryTotals & { relaxedOrdering: boolean };
}

/** Pairs up two lists of one length. */
function zip<Left, Right>(left: readonly Left[], right: readonly Right[]): [Left, Right][] {
  return left.map((item, index) => [item, right[index] as Right]);
}

export function isPingPong(pattern: PerFollowerTrafficPattern): boolean {
  return pattern.trafficType === TrafficType.TRAFFIC_TYPE_PINGPONG;
}

/** Relaxed ordering lets bytes land out of order, which a watched last byte and a read-back cannot bear. */
function needsStrictOrdering(pattern: PerFollowerTrafficPattern): boolean {
  const writes = pattern.trafficCharacteristics?.opRatio.some(({ opCode }) => opCode === RdmaOp.RDMA_OP_WRITE);
  return (
    (isPingPong(pattern) && writes === true) || pattern.queuePairs.some(({ validateOpBuffers }) => validateOpBuffers)
  );
}

async function layOut(
  port: Port,
  pattern: PerFollowerTrafficPattern,
  foreignSlots: number,
): Promise<{ layouts: EndLayout[]; maxOutstanding: number }> {
  const [first] = pattern.queuePairs;
  const deviceDecides = first !== undefined && pattern.closedLoopMaxOutstanding === 0 && !isPingPong(pattern);
  // Validation gives each operation a slot, and both ends must count the same number of those.
  const depth =
    deviceDecides && !first.validateOpBuffers
      ? await grantedDepth(port, pattern, requestedDepth(pattern, first))
      : undefined;
  const layouts = pattern.queuePairs.map((config) => {
    if (config.maxOpSize <= port.maxMessageBytes) return layOutEnd(pattern, config, { depth, foreignSlots });
    const message = `a message of ${formatBytes(config.maxOpSize)} is above the ${formatBytes(port.maxMessageBytes)} that ${port.choice.device} allows.`;
    throw new ProblemError({ kind: 'device', code: 'message-too-large', message });
  });
  const capacity = sumOf(layouts, ({ sendDepth }) => sendDepth);
  const limit = deviceDecides ? (depth ?? requestedDepth(pattern, first)) : pattern.closedLoopMaxOutstanding;
  return { layouts, maxOutstanding: Math.min(capacity, limit || capacity) };
}

export async function provision(port: Port, plan: ReadyResponse, foreignSlots: number): Promise<Provision> {
  const patterns = plan.perFollowerTrafficPatterns.filter(({ queuePairs }) => queuePairs.length > 0);
  const laidOut = [];
  for (const pattern of patterns) laidOut.push({ pattern, ...(await layOut(port, pattern, foreignSlots)) });
  const needs = laidOut.flatMap(({ pattern, layouts }) =>
    layouts.map(({ totalBytes }) => ({ patternId: pattern.globalTrafficPatternId, bytes: totalBytes })),
  );
  const relaxedOrdering = port.choice.linkLayer !== 'tcp' && !patterns.some(needsStrictOrdering);
  const { shares, totals } = await provideMemory(port, needs, plan.memoryResourcePolicy, relaxedOrdering);

  const resources: PatternResources[] = [];
  for (const { pattern, layouts, maxOutstanding } of laidOut) {
    const parts = zip(layouts, shares.splice(0, layouts.length)).map(([layout, memory]) => ({
      layout,
      memory,
      domain: memory.domain,
    }));
    const { queuePairs, completionQueues } = await provideQueues(port, pattern, parts, maxOutstanding);
    const ends = zip(zip(pattern.queuePairs, queuePairs), parts).map(
      ([[config, queuePair], { layout, memory }]): TrafficEnd => ({
        patternId: pattern.globalTrafficPatternId,
        queuePairId: config.queuePairId,
        peerId: config.peer,
        datagram: isDatagram(pattern),
        timeout: config.timeout,
        minRnrTimer: config.minRnrTimer,
        trafficClass: config.trafficClass,
        exposedOffset: layout.exposedOffset,
        config,
        queuePair,
        layout,
        memory,
      }),
    );
    resources.push({ pattern, ends, maxOutstanding, completionQueues });
  }
  return { patterns: resources, totals: { ...totals, relaxedOrdering } };
}
