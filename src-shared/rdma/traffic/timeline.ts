import type { PatternPlan } from '../../wire/generated/messages.ts';

/** A pattern's times on one follower: delay, buffer, window, buffer. */
export interface Timeline {
  delayNs: number;
  bufferNs: number;
  windowNs: number;
  /** From the first post to the last. */
  postingNs: number;
}

export function timelineOf({ delayNs, bufferNs, windowNs }: PatternPlan): Timeline {
  return { delayNs, bufferNs, windowNs, postingNs: 2 * bufferNs + windowNs };
}

/** Operations that are still outstanding this long after the last post fail the run. */
export const DRAIN_LIMIT_MS = 30_000;
