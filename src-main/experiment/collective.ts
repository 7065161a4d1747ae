// What follows from a collective_traffic: the flows that carry it, and each rank's plan.
import {
  chunkingOf,
  DEFAULT_CHUNKS_IN_FLIGHT,
  isRing,
  nameOfCollective,
  peerRanksOf,
  stepsOf,
} from '../../src-shared/rdma/traffic/collectives.ts';
import { create } from '../../src-shared/wire/codec.ts';
import {
  type CollectiveTraffic,
  CompletionQueuePolicy,
  Opcode,
  type PatternPlan,
  Shape,
  type ShapedTraffic,
  type TrafficPattern,
} from '../../src-shared/wire/generated/messages.ts';

/** A ring turns the other way after its window, so each of its links carries both directions. */
export function shapeOfCollective({ operation, qpsPerFlow }: CollectiveTraffic): ShapedTraffic {
  const shape = isRing(nameOfCollective(operation)) ? Shape.SHAPE_RING : Shape.SHAPE_ALL_TO_ALL;
  return create('ShapedTraffic', { shape, qpsPerFlow, bidirectional: true });
}

/** Completes a follower's part. `rails` are the followers of each rail, in the order of their ranks. */
export function rankPlanner(
  { outstandingPerQp: depth = DEFAULT_CHUNKS_IN_FLIGHT, completionQueuePolicy }: TrafficPattern,
  traffic: CollectiveTraffic,
  rails: readonly number[][],
): (part: PatternPlan) => PatternPlan {
  const name = nameOfCollective(traffic.operation);
  const places = new Map(rails.flatMap((ids) => ids.map((id, rank) => [id, { ids, rank }] as const)));
  return (part) => {
    const place = places.get(part.followerId);
    if (!place) return part;
    const { ids, rank } = place;
    const { channels, chunks, chunkBytes } = chunkingOf(traffic, ids.length);
    const peerIds = peerRanksOf(name, rank, ids.length).map((peer) => ids[peer] as number);
    return {
      ...part,
      collective: { isRing: isRing(name), steps: stepsOf(name, ids.length), chunks, channels, peerIds },
      operations: [{ op: Opcode.RDMA_OP_WRITE_IMMEDIATE, sizeBytes: chunkBytes, weight: 1, initiatorIds: [] }],
      queuePairs: part.queuePairs.map((qp) => ({ ...qp, maxOpBytes: chunkBytes, depth, peerDepth: depth })),
      // Every turn of the loop polls every queue, and all-to-all has hundreds of QPs.
      sharesCompletionQueues: completionQueuePolicy !== CompletionQueuePolicy.COMPLETION_QUEUE_POLICY_PRIVATE_CQ,
    };
  };
}
