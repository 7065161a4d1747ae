// What a pattern's initiator moved to and from each peer, for the leader to hold against the ports' counters.
import { entryOf } from '../../src-shared/common/collections.ts';
import { isRead } from '../../src-shared/rdma/traffic/traits.ts';
import { type Payload, type PeerPayload } from '../../src-shared/wire/generated/messages.ts';
import type { PatternRun } from './pattern-run.ts';

const nothing = (): Payload => ({ bytes: 0, packets: 0, windowBytes: 0, inFlightBytes: 0 });

export function peerPayloads({ qps, measurements, parts }: PatternRun): PeerPayload[] {
  const byPeer = new Map<number, { peerId: number; sent: Payload; fetched: Payload }>();
  for (const [index, { peerId, mtuBytes, layout }] of qps.entries()) {
    for (const { kind, operations, everCompleted } of measurements.byQp[index]?.totals ?? []) {
      const { sent, fetched } = entryOf(byPeer, peerId, () => ({ peerId, sent: nothing(), fetched: nothing() }));
      // A ping-pong counts round trips.
      const ways = parts.spec.loop === 'ping' ? [sent, fetched] : [isRead(kind.op) ? fetched : sent];
      for (const way of ways) {
        way.bytes += everCompleted * kind.sizeBytes;
        way.packets += everCompleted * Math.max(1, Math.ceil(kind.sizeBytes / mtuBytes));
        way.windowBytes += operations * kind.sizeBytes;
        way.inFlightBytes += layout.sendDepth * kind.sizeBytes;
      }
    }
  }
  return [...byPeer.values()];
}
