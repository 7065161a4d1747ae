// The engine threads that a follower's part of a pattern keeps busy.
import type { PatternPlan } from '../../wire/generated/messages.ts';
import { consumesReceive } from './traits.ts';

export function usesTwoThreads({ pinning, pingPong }: PatternPlan): boolean {
  return pinning !== null && pinning.cpuToPinPoller !== pinning.cpuToPinPoster && !pingPong;
}

/** The thread of each QP. Those that post are dealt out in turn, and so are those that only receive. */
export function threadOfEachQp(pattern: PatternPlan): number[] {
  const { queuePairs, operations, iterations, maxOperations, maxOutstanding = 0, batch } = pattern;
  // Each thread needs a part of every limit.
  const limits = [iterations, maxOperations, Math.floor(maxOutstanding / batch)].filter((limit) => limit > 0);
  const threads = Math.min(pattern.threads || 1, ...limits);
  const receivesFrom = (peerId: number): boolean =>
    operations.some(({ op, initiatorIds: ids }) => consumesReceive(op) && (ids.length === 0 || ids.includes(peerId)));
  let [posting, receiving] = [0, 0];
  return queuePairs.map(({ isInitiator, peerId }) => {
    if (isInitiator) return posting++ % threads;
    return receivesFrom(peerId) ? receiving++ % threads : 0;
  });
}

/** 0 for a target of only WRITEs and READs. */
export function threadsOf(pattern: PatternPlan): number {
  const { queuePairs, operations, pingPong } = pattern;
  const spread = pattern.threads > 1 ? new Set(threadOfEachQp(pattern)).size : 1;
  if (pingPong || queuePairs.some(({ isInitiator }) => isInitiator)) return usesTwoThreads(pattern) ? 2 : spread;
  const isPostedByPeer = (ids: readonly number[]): boolean =>
    ids.length === 0 || queuePairs.some(({ peerId }) => ids.includes(peerId));
  return operations.some(({ op, initiatorIds }) => consumesReceive(op) && isPostedByPeer(initiatorIds)) ? spread : 0;
}

/** The poller's core, then the poster's, as the plan numbers them. */
export function pinnedCoresOf(pattern: PatternPlan): number[] {
  const { pinning } = pattern;
  return pinning ? [pinning.cpuToPinPoller, pinning.cpuToPinPoster].slice(0, threadsOf(pattern)) : [];
}
