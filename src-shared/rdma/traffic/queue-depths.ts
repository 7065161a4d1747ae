// How deep a QP's send and receive queues are.
import type { PatternPlan } from '../../wire/generated/messages.ts';

const DEFAULT_DEPTH = 128;
/** As perftest, which posts 512 receives for a window of 128. */
const RECEIVES_PER_SEND = 4;
const LEAST_RECEIVES = 512;
/** What one end of a pattern may spend on receive queues that are deeper than the peers' send queues. */
const RECEIVE_BUDGET_BYTES = 16 * 2 ** 20;
/** A posted receive's WQE and CQE. */
const BYTES_PER_RECEIVE = 128;

export type Load = Pick<PatternPlan, 'maxOutstanding' | 'overrideDepth' | 'batch'>;

export function defaultSendDepth(batch: number): number {
  return Math.max(DEFAULT_DEPTH, 2 * batch);
}

/**
 * For an initiator that posts on `queuePairs` QPs. Each has only its share of a closed-loop limit, or the slowest
 * would gather the whole window and set the pace of all.
 */
export function sendDepthOf({ maxOutstanding, overrideDepth, batch }: Load, queuePairs: number): number {
  if (overrideDepth > 0) return overrideDepth;
  if (maxOutstanding === undefined) return defaultSendDepth(batch);
  return Math.max(batch, Math.ceil((maxOutstanding || defaultSendDepth(batch)) / queuePairs));
}

export interface ReceiveNeeds {
  peerDepth: number;
  extraReceives: number;
  /** Those that share the budget. */
  queuePairs: number;
  /** The buffer that each receive has to itself, if it has one. */
  bufferBytes: number;
  deviceLimit: number;
  /** The depth is then the QP's part of an SRQ, which may be less than its peer's window. */
  isShared?: boolean;
}

/**
 * A SEND completes when the adapter acknowledges it, which is before its receive is posted again. So a queue that
 * held only the sender's window would run dry, and each time the sender would wait out an RNR timer.
 */
export function receiveDepthOf({
  peerDepth,
  extraReceives,
  queuePairs,
  bufferBytes,
  deviceLimit,
  isShared = false,
}: ReceiveNeeds): number {
  const wanted = Math.max(Math.ceil(LEAST_RECEIVES / (isShared ? queuePairs : 1)), RECEIVES_PER_SEND * peerDepth);
  const affordable = Math.floor(RECEIVE_BUDGET_BYTES / queuePairs / (BYTES_PER_RECEIVE + bufferBytes));
  const room = deviceLimit - extraReceives;
  return (
    Math.max(1, isShared ? Math.min(peerDepth, room) : peerDepth, Math.min(wanted, affordable, room)) + extraReceives
  );
}
