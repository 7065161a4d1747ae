// How deep one end of a connection is, and how its memory is laid out. Both ends work this out
// from the plan alone and get the same slots, so no layout has to be exchanged.
import { Opcode, type PatternPlan, type QueuePairPlan } from '../../wire/generated/messages.ts';
import { layOutRankEnd } from './collective-layout.ts';
import { type MixEntry, mixOf } from './operations.ts';
import { receiveDepthOf } from './queue-depths.ts';
import { carriesPayload, consumesReceive, isAtomic, isRead, isSend, isWrite, transportOf } from './traits.ts';

const PAGE_BYTES = 4096;
const CACHE_LINE_BYTES = 64;

function roundUp(value: number, step: number): number {
  return Math.ceil(value / step) * step;
}

/** Offsets are from the start of this end's buffer. */
export interface EndLayout {
  /** What this end posts, and what its peer does. */
  ownMix: MixEntry[];
  peerMix: MixEntry[];
  /** Operations that this end may have in flight. */
  sendDepth: number;
  /** Work requests that those take: a validated WRITE is followed by a READ. */
  sendRequests: number;
  receiveDepth: number;
  /** Successive operations use successive slots, this far apart. */
  slots: number;
  strideBytes: number;
  /** What SENDs and WRITEs take their data from. */
  sourceOffset: number;
  /** Where READs put theirs. */
  landingOffset: number;
  /** What the peer WRITEs to. This is the advertised address. */
  exposedOffset: number;
  /** From the advertised address to what the peer READs. */
  readableDistance: number;
  /** The words that either end's atomics take turns on. Each has a cache line, just before the advertised address. */
  atomicWords: number;
  receiveOffset: number;
  receiveSlots: number;
  receiveBytes: number;
  receiveStrideBytes: number;
  /** A whole number of pages. */
  totalBytes: number;
}

export interface LayoutOptions {
  /** Replaces the planned depth, where the device decides it. */
  depth?: number;
  /** How many times max_op_size a VerbsMarks initiator may span. */
  foreignSlots?: number;
  /** How many this end has in the pattern, if `pattern` does not list them all. */
  queuePairs?: number;
  /** The deepest receive queue that the device has room for. */
  mostReceives?: number;
}

export function layOutEnd(
  pattern: PatternPlan,
  queuePair: QueuePairPlan,
  {
    depth = queuePair.depth,
    foreignSlots = 0,
    queuePairs = pattern.queuePairs.length,
    mostReceives = Number.POSITIVE_INFINITY,
  }: LayoutOptions = {},
): EndLayout {
  if (pattern.collective) return layOutRankEnd(pattern, queuePair);
  const pingPong = pattern.pingPong !== null;
  // A pong is whatever the ping was, whoever `initiators` names.
  const postedBy = (active: boolean, id: number): MixEntry[] =>
    pingPong ? mixOf(pattern.operations) : active ? mixOf(pattern.operations, id) : [];
  const ownMix = postedBy(queuePair.isInitiator, pattern.followerId);
  const peerMix = postedBy(queuePair.isTarget, queuePair.peerId);
  const own = (test: (op: Opcode) => boolean): boolean => ownMix.some(({ op }) => test(op));
  const peer = (test: (op: Opcode) => boolean): boolean => peerMix.some(({ op }) => test(op));

  const validate = pattern.validates;
  const readsBack = validate && !pingPong && own(isWrite);
  const sendDepth = ownMix.length > 0 ? depth : 0;
  const strideBytes = roundUp(Math.max(1, queuePair.maxOpBytes), CACHE_LINE_BYTES);
  const isShared = pattern.sharesReceiveQueue;
  // Any peer's message may land in any receive of an SRQ.
  const largestBytes = Math.max(
    queuePair.maxOpBytes,
    ...(isShared ? pattern.operations.map(({ sizeBytes }) => sizeBytes) : []),
  );
  const receiveBytes = largestBytes + transportOf(pattern.transport).headerBytes;
  const receiveStrideBytes = roundUp(Math.max(1, receiveBytes), CACHE_LINE_BYTES);
  const { peerDepth, extraReceives } = queuePair;
  const bufferBytes = validate && peer(isSend) ? receiveStrideBytes : 0;
  // A ping-pong answers before it reposts, so it needs a receive in hand. It never needs more.
  const receives = pingPong
    ? Math.max(peerDepth + extraReceives, 2)
    : receiveDepthOf({ peerDepth, extraReceives, queuePairs, bufferBytes, deviceLimit: mostReceives, isShared });
  const receiveDepth = peer(consumesReceive) ? receives : 0;
  // Unvalidated small messages still walk through a page: adapters serialise accesses to one cache line.
  const slotsInPage = (stride: number): number => Math.max(1, Math.floor(PAGE_BYTES / stride));
  const slots = pingPong ? 1 : validate ? Math.max(depth, peerDepth) : slotsInPage(strideBytes);
  const receiveSlots = validate ? receiveDepth : slotsInPage(receiveStrideBytes);

  let totalBytes = 0;
  const reserve = (needed: boolean, bytes: number): number => {
    const offset = totalBytes;
    if (needed) totalBytes += roundUp(bytes, CACHE_LINE_BYTES);
    return offset;
  };
  const areaBytes = slots * strideBytes;
  const sourceOffset = reserve(validate ? own(carriesPayload) : ownMix.length > 0, areaBytes);
  const landingOffset = validate ? reserve(readsBack || own((op) => !carriesPayload(op)), areaBytes) : sourceOffset;
  // One slot more than the reader has, so that what lands in a slot differs from what was there.
  const readableBytes = validate && peer(isRead) ? areaBytes + strideBytes : 0;
  const exposedBytes = Math.max(areaBytes + readableBytes, foreignSlots * queuePair.maxOpBytes);
  // Validated atomics all meet on one word.
  const atomicWords = own(isAtomic) || peer(isAtomic) ? (validate ? 1 : slotsInPage(CACHE_LINE_BYTES)) : 0;
  reserve(peer(isAtomic), atomicWords * CACHE_LINE_BYTES);
  const exposedOffset = reserve(
    peer((op) => !isSend(op)),
    exposedBytes,
  );
  const receiveOffset = reserve(peer(isSend), receiveSlots * receiveStrideBytes);
  return {
    ownMix,
    peerMix,
    sendDepth,
    sendRequests: readsBack ? 2 * sendDepth : sendDepth,
    receiveDepth,
    slots,
    strideBytes,
    sourceOffset,
    landingOffset,
    exposedOffset,
    readableDistance: validate ? areaBytes : 0,
    atomicWords,
    receiveOffset,
    receiveSlots,
    // A WRITE with immediate data takes a receive but no room.
    receiveBytes: peer(isSend) ? receiveBytes : 0,
    receiveStrideBytes,
    totalBytes: roundUp(Math.max(1, totalBytes), PAGE_BYTES),
  };
}
