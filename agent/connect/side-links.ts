// Small connections beside the plan's, for testing paths and comparing clocks.
import { transportsByName } from '../../src-shared/rdma/traffic/traits.ts';
import { creationProblem, explained, registrationProblem } from '../call-errors.ts';
import type { End } from './connect.ts';
import type { Port } from './port.ts';

const QUEUE_DEPTH = 4;

export interface SideLinks {
  ends: End[];
  completionQueue: number;
}

/** One queue pair to each peer. They share a completion queue and a buffer. Their `patternId` is negative. */
export async function provideSideLinks(
  { device, inventory }: Port,
  link: Pick<End, 'patternId' | 'timeout' | 'trafficClass' | 'retries'>,
  peerIds: readonly number[],
  bytes: number,
): Promise<SideLinks> {
  const make = async (): Promise<SideLinks> => {
    const address = await device.allocateBuffer({ bytes });
    const domain = await device.allocateDomains(1);
    const keys = await device
      .registerRegions([{ domain, address, bytes, relaxedOrdering: false }])
      .catch(explained((error) => registrationProblem(error, bytes, inventory)));
    const queue = await device.createCompletionQueues([{ depth: QUEUE_DEPTH * peerIds.length }]);
    const request = {
      domain,
      qpType: transportsByName.RC.qpType,
      sendQueue: queue,
      receiveQueue: queue,
      sendDepth: QUEUE_DEPTH,
      receiveDepth: QUEUE_DEPTH,
      inlineBytes: 0,
    };
    const queuePairs = await device.createQueuePairs(peerIds.map(() => request));
    const shared = {
      ...link,
      queuePairId: 0,
      memory: { domain, address, keys },
      exposedOffset: 0,
      transport: transportsByName.RC,
      minRnrTimer: 0,
    };
    return {
      ends: queuePairs.map((queuePair, index) => ({ ...shared, queuePair, peerId: peerIds[index] ?? -1 })),
      completionQueue: queue,
    };
  };
  return make().catch(explained((error) => creationProblem(error, 'control connections', peerIds.length, inventory)));
}
