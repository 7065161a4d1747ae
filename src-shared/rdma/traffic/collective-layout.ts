// One end of a collective's QP, which carries chunks and credits in both directions.
import type { PatternPlan, QueuePairPlan } from '../../wire/generated/messages.ts';
import type { EndLayout } from './buffer-layout.ts';
import { mixOf } from './operations.ts';

const PAGE_BYTES = 4096;

export function layOutRankEnd({ operations, validates }: PatternPlan, { depth, maxOpBytes }: QueuePairPlan): EndLayout {
  const mix = mixOf(operations);
  const strideBytes = Math.ceil(maxOpBytes / PAGE_BYTES) * PAGE_BYTES;
  // Unless they are checked, chunks may overwrite each other.
  const slots = validates ? depth : 1;
  const areaBytes = slots * strideBytes;
  // Checked chunks are sent from payloads that are written once, in the place of what a peer would READ.
  const sourceOffset = validates ? 0 : areaBytes;
  return {
    ownMix: mix,
    peerMix: mix,
    sendDepth: depth,
    // One credit is in flight at most, and each that waits in the receive queue stands for a chunk or more.
    sendRequests: depth + 1,
    receiveDepth: 2 * depth,
    slots,
    strideBytes,
    sourceOffset,
    landingOffset: sourceOffset,
    exposedOffset: 0,
    readableDistance: validates ? areaBytes : 0,
    atomicWords: 0,
    receiveOffset: 0,
    receiveSlots: 1,
    receiveBytes: 0,
    receiveStrideBytes: 0,
    totalBytes: 2 * areaBytes + (validates ? strideBytes : 0),
  };
}
