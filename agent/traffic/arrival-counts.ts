// What the leader needs from both ends to tell whether every operation arrived.
import { sumOf } from '../../src-shared/common/collections.ts';
import { consumesReceive, isAtomic, transportOf } from '../../src-shared/rdma/traffic/traits.ts';
import type { Opcode, PatternDetail } from '../../src-shared/wire/generated/messages.ts';
import { ownMixOf } from './engine-spec.ts';
import type { PatternRun } from './pattern-run.ts';

type Counts = Pick<PatternDetail, 'isDatagram' | 'unseen' | 'atomicsCompleted' | 'atomicsApplied'>;

/** Until `peersAreDone`, no value is final. */
export function arrivalCounts(
  { parts: { connected, engine }, measurements, qps, status }: PatternRun,
  peersAreDone: boolean,
): Counts {
  const { pattern, ends } = connected;
  const completedOn = (qp: number, test: (op: Opcode) => boolean): number =>
    sumOf(measurements.byQp[qp]?.totals ?? [], ({ kind, everCompleted }) => (test(kind.op) ? everCompleted : 0));
  const isLossy = !transportOf(pattern.transport).isReliable;
  const mix = ownMixOf(connected);
  const unseen = (): number =>
    mix.some(({ op }) => consumesReceive(op))
      ? sumOf([...qps.keys()], (qp) => completedOn(qp, (op) => !consumesReceive(op)))
      : status.completed;
  // An operation that is still outstanding may or may not have been applied.
  const postsAtomics = peersAreDone && status.outstanding === 0 && mix.some(({ op }) => isAtomic(op));
  const applied = peersAreDone && ends.some(({ servesAtomics }) => servesAtomics) ? engine.atomicsApplied() : [];
  return {
    isDatagram: isLossy && !pattern.pingPong,
    unseen: isLossy ? unseen() : 0,
    atomicsCompleted: (postsAtomics ? qps : []).map(({ queuePairId, peerId }, qp) => ({
      queuePairId,
      peerId,
      count: completedOn(qp, isAtomic),
    })),
    atomicsApplied: applied.flatMap((count, qp) => {
      const end = ends[qp];
      return end?.servesAtomics ? { queuePairId: end.queuePairId, peerId: end.peerId, count } : [];
    }),
  };
}
