// How much memory a follower's buffers take in one pattern.
import { entryOf, sumOf } from '../../src-shared/common/collections.ts';
import { layOutEnd } from '../../src-shared/rdma/traffic/buffer-layout.ts';
import { Collective, Shape, type TrafficPattern } from '../../src-shared/wire/generated/messages.ts';
import { namedInitiators } from './pattern.ts';
import type { PatternPlanner } from './plan-pattern.ts';

/** `foreignSlots` is the follower's --qp_memory_space_slots, if it was started by hand. */
export type BufferCounter = (followerId: number, foreignSlots?: number) => number;

/** Lays out one queue pair of each kind, and in a mesh one follower of each kind, so that large groups stay quick. */
export function bufferCounter(pattern: TrafficPattern, { wiring, partOf, depthOf }: PatternPlanner): BufferCounter {
  const named = namedInitiators(pattern.trafficCharacteristics);
  const kindOf = (id: number): string => `${named.has(id) ? id : 'any'} ${depthOf(id)}`;
  const [byQueuePair, byFollower] = [new Map<string, number>(), new Map<string, number>()];
  // A collective's chunks depend on its number of ranks.
  const ranksBeside = (id: number): number | undefined => wiring.rails?.find((ids) => ids.includes(id))?.length;
  const isMesh =
    Boolean(pattern.uniformRandomTraffic ?? pattern.incastTraffic) ||
    pattern.collectiveTraffic?.operation === Collective.COLLECTIVE_ALL_TO_ALL ||
    pattern.shapedTraffic?.shape === Shape.SHAPE_ALL_TO_ALL;
  return (id, foreignSlots = 0) => {
    const queuePairs = wiring.queuePairs.get(id);
    const own = `${kindOf(id)} ${queuePairs} ${wiring.initiators.get(id)} ${foreignSlots} ${ranksBeside(id)}`;
    const count = (): number =>
      sumOf(wiring.linksOf(id), (link) => {
        const bytes = entryOf(byQueuePair, `${own} ${kindOf(link.peer)} ${link.isInitiator} ${link.isTarget}`, () => {
          const part = partOf(id, [{ ...link, count: 1 }]);
          return sumOf(part.queuePairs, (qp) => layOutEnd(part, qp, { queuePairs, foreignSlots }).totalBytes);
        });
        return link.count * bytes;
      });
    return isMesh ? entryOf(byFollower, own, count) : count();
  };
}
