// The engine threads that a follower's part of a pattern keeps busy.
import type { PatternPlan } from '../../wire/generated/messages.ts';
import { consumesReceive } from './operations.ts';

export function usesTwoThreads({ pinning, pingPong }: PatternPlan): boolean {
  return pinning !== null && pinning.cpuToPinPoller !== pinning.cpuToPinPoster && !pingPong;
}

/** 0 for a target of only WRITEs and READs. */
export function threadsOf(pattern: PatternPlan): number {
  const { queuePairs, operations, pingPong } = pattern;
  if (pingPong || queuePairs.some(({ isInitiator }) => isInitiator)) return usesTwoThreads(pattern) ? 2 : 1;
  const isPostedByPeer = (ids: readonly number[]): boolean =>
    ids.length === 0 || queuePairs.some(({ peerId }) => ids.includes(peerId));
  return operations.some(({ op, initiatorIds }) => consumesReceive(op) && isPostedByPeer(initiatorIds)) ? 1 : 0;
}

/** The poller's core, then the poster's, as the plan numbers them. */
export function pinnedCoresOf(pattern: PatternPlan): number[] {
  const { pinning } = pattern;
  return pinning ? [pinning.cpuToPinPoller, pinning.cpuToPinPoster].slice(0, threadsOf(pattern)) : [];
}
