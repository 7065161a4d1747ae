// Everything that a follower's plan needs from the device, up to unconnected queue pairs.

import { sumOf } from '../../src-shared/common/collections.ts';
import { formatBytes } from '../../src-shared/common/units.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { type EndLayout, layOutEnd } from '../../src-shared/rdma/traffic/buffer-layout.ts';
import { sendDepthOf } from '../../src-shared/rdma/traffic/queue-depths.ts';
import { isAtomic, transportOf } from '../../src-shared/rdma/traffic/traits.ts';
import {
  type FollowerMemory,
  type FollowerPlan,
  Opcode,
  type PatternPlan,
  type QueuePairPlan,
} from '../../src-shared/wire/generated/messages.ts';
import type { ChosenGpu } from '../memory/gpu-choice.ts';
import { type MemoryTotals, provideMemory } from '../memory/regions.ts';
import type { End } from './connect.ts';
import { requireFeatures } from './features.ts';
import type { Port } from './port.ts';
import { grantedDepth, mostReceivesOf, provideQueues } from './queues.ts';

export interface TrafficEnd extends End {
  config: QueuePairPlan;
  layout: EndLayout;
}

export interface PatternResources<Own = TrafficEnd> {
  pattern: PatternPlan;
  ends: Own[];
  /** Over all the pattern's queue pairs. In open loop, what their queues hold. */
  maxOutstanding: number;
  completionQueues: number;
  sharedReceiveQueues: number;
}

export interface Provision {
  patterns: PatternResources[];
  totals: MemoryTotals & { relaxedOrdering: boolean };
}

/** Pairs up two lists of one length. */
function zip<Left, Right>(left: readonly Left[], right: readonly Right[]): [Left, Right][] {
  return left.map((item, index) => [item, right[index] as Right]);
}

/** Relaxed ordering lets bytes land out of order, which a watched last byte and a read-back cannot bear. */
function needsStrictOrdering({ pingPong, operations, validates }: PatternPlan): boolean {
  return validates || (pingPong !== null && operations.some(({ op }) => op === Opcode.RDMA_OP_WRITE));
}

/** What a closed-loop limit of 0 comes to. Undefined for any other load. */
async function limitOfDevice(port: Port, pattern: PatternPlan): Promise<number | undefined> {
  if (pattern.maxOutstanding !== 0 || pattern.pingPong) return undefined;
  const requested = sendDepthOf(pattern, 1);
  // Validation gives each operation a slot, and both ends must count the same number of those.
  return pattern.validates ? requested : grantedDepth(port, pattern, requested);
}

async function layOut(
  port: Port,
  pattern: PatternPlan,
  foreignSlots: number,
): Promise<{ layouts: EndLayout[]; maxOutstanding: number }> {
  const granted = await limitOfDevice(port, pattern);
  const posting = pattern.queuePairs.filter(({ isInitiator }) => isInitiator).length;
  const share =
    granted && !pattern.validates ? sendDepthOf({ ...pattern, maxOutstanding: granted }, posting) : undefined;
  const mostReceives = mostReceivesOf(port, pattern);
  const layouts = pattern.queuePairs.map((config) => {
    const depth = config.isInitiator ? share : undefined;
    if (config.maxOpBytes <= port.maxMessageBytes)
      return layOutEnd(pattern, config, { depth, foreignSlots, mostReceives });
    const message = `a message of ${formatBytes(config.maxOpBytes)} is above the ${formatBytes(port.maxMessageBytes)} that ${port.choice.device} allows.`;
    throw new ProblemError({ kind: 'device', code: 'message-too-large', message });
  });
  const capacity = sumOf(layouts, ({ sendDepth }) => sendDepth);
  return { layouts, maxOutstanding: Math.min(capacity, granted ?? (pattern.maxOutstanding || capacity)) };
}

export async function provision(
  port: Port,
  plan: FollowerPlan,
  { foreignSlots, availableBytes }: FollowerMemory,
  gpu?: ChosenGpu,
): Promise<Provision> {
  const { patterns } = plan;
  await requireFeatures(port, patterns);
  const laidOut = [];
  for (const pattern of patterns) laidOut.push({ pattern, ...(await layOut(port, pattern, foreignSlots)) });
  const needs = laidOut.flatMap(({ pattern, layouts }) =>
    layouts.map(({ totalBytes }) => ({
      patternId: pattern.patternId,
      bytes: totalBytes,
      sharesDomain: pattern.sharesReceiveQueue,
    })),
  );
  const relaxedOrdering = port.choice.linkLayer !== 'tcp' && !patterns.some(needsStrictOrdering);
  const { shares, totals } = await provideMemory(port, needs, plan.memoryPolicy, {
    relaxedOrdering,
    atomics: patterns.some(({ operations }) => operations.some(({ op }) => isAtomic(op))),
    availableBytes,
    gpu,
  });

  const resources: PatternResources[] = [];
  for (const { pattern, layouts, maxOutstanding } of laidOut) {
    const parts = zip(layouts, shares.splice(0, layouts.length)).map(([layout, memory]) => ({
      layout,
      memory,
      domain: memory.domain,
    }));
    const { queuePairs, ...counts } = await provideQueues(port, pattern, parts, maxOutstanding);
    const ends = zip(zip(pattern.queuePairs, queuePairs), parts).map(
      ([[config, queuePair], { layout, memory }]): TrafficEnd => ({
        patternId: pattern.patternId,
        queuePairId: config.queuePairId,
        peerId: config.peerId,
        transport: transportOf(pattern.transport),
        servesAtomics: layout.peerMix.some(({ op }) => isAtomic(op)),
        timeout: pattern.timeout,
        minRnrTimer: pattern.minRnrTimer,
        trafficClass: pattern.trafficClass,
        firstFlowLabel: pattern.firstFlowLabel,
        exposedOffset: layout.exposedOffset,
        config,
        queuePair,
        layout,
        memory,
      }),
    );
    resources.push({ pattern, ends, maxOutstanding, ...counts });
  }
  return { patterns: resources, totals: { ...totals, relaxedOrdering } };
}
