// Holds the atomics that each initiator completed against the final values in its target's memory.
import { counted, formatCount } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import type { FollowerDetail } from '../../src-shared/wire/generated/messages.ts';

interface Applied {
  patternId: number;
  queuePairId: number;
  initiatorId: number;
  targetId: number;
  count: number;
}

/** No run is this long, so such a count is a damaged word. */
const IMPOSSIBLE_COUNT = 2 ** 48;

const keyOf = (...ids: number[]): string => ids.join('/');

export class FinalValues {
  private readonly completed = new Map<string, number>();
  private readonly applied: Applied[] = [];

  note({ followerId, patterns }: FollowerDetail): void {
    for (const { patternId, atomicsCompleted, atomicsApplied } of patterns) {
      for (const { queuePairId, peerId, count } of atomicsCompleted)
        this.completed.set(keyOf(patternId, queuePairId, followerId, peerId), count);
      for (const { queuePairId, peerId, count } of atomicsApplied)
        this.applied.push({ patternId, queuePairId, initiatorId: peerId, targetId: followerId, count });
    }
  }

  /** One for each target that has a wrong value. */
  problems(nameOf: (followerId: number) => string): (Problem & { followerId: number })[] {
    const byTarget = new Map<number, Problem & { followerId: number }>();
    for (const { patternId, queuePairId, initiatorId, targetId, count } of this.applied) {
      const completed = this.completed.get(keyOf(patternId, queuePairId, initiatorId, targetId));
      if (completed === undefined || completed === count || byTarget.has(targetId)) continue;
      const shown = count < IMPOSSIBLE_COUNT ? `shows ${formatCount(count)}` : 'holds what no number of them gives';
      byTarget.set(targetId, {
        kind: 'validation',
        code: 'wrong-final-value',
        followerId: targetId,
        message: `has a wrong final value on queue pair ${queuePairId} of pattern ${patternId}: ${nameOf(initiatorId)} completed ${counted(completed, 'atomic')}, and the memory ${shown}.`,
        remedy:
          'Suspect the adapter, PCIe slot or memory of either host. Validating the pattern finds the first wrong operation.',
      });
    }
    return [...byTarget.values()];
  }
}
