// Jain's index over each pattern's flows. A flow is all that one initiator does with one peer.
import { entryOf } from '../../../src-shared/common/collections.ts';
import type { QueuePairRow } from '../../../src-shared/model/runs/history.ts';
import type { PatternRecord, RunRecord } from '../../../src-shared/model/runs/record.ts';
import type { PatternPlan } from '../../../src-shared/wire/generated/messages.ts';

interface Initiator {
  flows: number;
  bytes: number;
  /** Of its flows' bytes. */
  sumOfSquares: number;
}

/** Takes the rows in the order of `queuePairRows`, and keeps only one initiator's flows at a time. */
export class Fairness {
  private readonly initiators = new Map<string, Initiator>();
  private current: { key: string; bytesByPeer: Map<number, number> } | undefined;

  constructor(private readonly record: RunRecord) {}

  /** A flow that was starved has no rows, so flows are counted in the plan. */
  expect(followerId: number, patterns: readonly PatternPlan[]): void {
    for (const { patternId, queuePairs } of patterns) {
      const flows = new Set(queuePairs.flatMap(({ isInitiator, peerId }) => (isInitiator ? peerId : []))).size;
      this.initiators.set(`${followerId}/${patternId}`, { flows, bytes: 0, sumOfSquares: 0 });
    }
  }

  add({ followerId, patternId, peerId, operations, sizeBytes }: QueuePairRow): void {
    const key = `${followerId}/${patternId}`;
    const initiator = this.initiators.get(key);
    if (!initiator || peerId === null) return;
    if (this.current?.key !== key) this.current = { key, bytesByPeer: new Map() };
    const before = entryOf(this.current.bytesByPeer, peerId, () => 0);
    const after = before + operations * sizeBytes;
    this.current.bytesByPeer.set(peerId, after);
    initiator.bytes += after - before;
    initiator.sumOfSquares += after ** 2 - before ** 2;
  }

  patterns(): PatternRecord[] {
    return this.record.patterns.map((pattern) => {
      const fairness = this.of(pattern);
      return fairness ? { ...pattern, fairness } : pattern;
    });
  }

  /** None for a collective, whose ranks keep in step, or unless every byte's flow is known. */
  private of({ id, collective, totals }: PatternRecord): PatternRecord['fairness'] {
    if (collective || totals?.partial !== false) return undefined;
    let [flows, sum, sumOfSquares] = [0, 0, 0];
    for (const { followerId, patternId, bytes, windowNs } of this.record.parts) {
      if (patternId !== id) continue;
      const initiator = this.initiators.get(`${followerId}/${id}`);
      if (!initiator?.flows || initiator.bytes !== bytes || !windowNs) return undefined;
      flows += initiator.flows;
      sum += initiator.bytes / windowNs;
      sumOfSquares += initiator.sumOfSquares / windowNs ** 2;
    }
    // Rounded, so that equal flows give exactly 1.
    return sum > 0 ? { index: Number((sum ** 2 / (flows * sumOfSquares)).toFixed(9)), flows } : undefined;
  }
}
