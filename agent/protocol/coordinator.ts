// The ConnectionCoordinator: followers that were started by hand ask each other for queue-pair attributes.
import { Server } from '@grpc/grpc-js';
import { groupBy } from '../../src-shared/common/collections.ts';
import { deferred } from '../../src-shared/common/waiting.ts';
import { clientCredentials, hostOf, type Security } from '../../src-shared/wire/by-hand.ts';
import type { Endpoint, Follower } from '../../src-shared/wire/generated/messages.ts';
import { channelOptions } from '../../src-shared/wire/rpc.ts';
import { CallRefused, listen, serveUnary, shutDown } from '../../src-shared/wire/rpc-server.ts';
import { StatusCode } from '../../src-shared/wire/status.ts';
import { RpcClient } from './client.ts';
import type { QuorumMember } from './leader.ts';

/** As long as a peer may take to make its queue pairs. */
const PEER_SET_UP_MS = 600_000;
const PEERS_AT_ONCE = 32;
const NOT_FOUND = 5;

interface Offer {
  self: Follower;
  /** By `patternId/peerId`. */
  endpoints: Map<string, Endpoint[]>;
}

export class Coordinator {
  private readonly server = new Server(channelOptions);
  private readonly offer = deferred<Offer>();
  private readonly security: Security;

  constructor(security: Security) {
    this.security = security;
    serveUnary(
      this.server,
      'GetQueuePairAttributes',
      async ({ requesterId, trafficPatternId, queuePairId, queuePairIds }) => {
        const { self, endpoints } = await this.offer.promise;
        const own = endpoints.get(`${trafficPatternId}/${requesterId}`) ?? [];
        const byId = new Map(own.map(({ attributes }) => [attributes?.queuePairId, attributes]));
        const remoteAttributePerQp = (queuePairIds.length > 0 ? queuePairIds : [queuePairId]).map((id) => {
          const attributes = byId.get(id);
          if (attributes) return attributes;
          throw new CallRefused(
            NOT_FOUND,
            `there is no queue pair ${id} for follower ${requesterId} in pattern ${trafficPatternId}`,
          );
        });
        const responder = { responderId: self.followerId, responderIpAddr: hostOf(self.httpServerAddress) };
        return {
          ...responder,
          trafficPatternId,
          queuePairId,
          remoteAttributes: remoteAttributePerQp[0],
          remoteAttributePerQp,
        };
      },
    );
  }

  listen(host: string | undefined, port: number): Promise<number> {
    return listen(this.server, host, port, this.security);
  }

  /** Offers ours to whoever asks, and fetches the other end of each. */
  async exchange({ self, group, held: { signal } }: QuorumMember, own: readonly Endpoint[]): Promise<Endpoint[]> {
    this.offer.resolve({ self, endpoints: groupBy(own, ({ patternId, peerId }) => `${patternId}/${peerId}`) });
    const peers = [...groupBy(own, ({ peerId }) => peerId)];
    const remotes: Endpoint[] = [];
    const askInTurn = async (): Promise<void> => {
      for (let next = peers.pop(); next; next = peers.pop()) {
        const [peerId, endpoints] = next;
        const address = group.find(({ followerId }) => followerId === peerId)?.httpServerAddress ?? '';
        const client = new RpcClient(address, clientCredentials(this.security), `follower ${peerId} (${address})`);
        try {
          for (const [patternId, ofPattern] of groupBy(endpoints, (endpoint) => endpoint.patternId)) {
            const queuePairIds = ofPattern.map(({ attributes }) => attributes?.queuePairId ?? 0);
            const request = { requesterId: self.followerId, trafficPatternId: patternId, queuePairIds };
            const reply = await client.call('GetQueuePairAttributes', request, { timeoutMs: PEER_SET_UP_MS, signal });
            for (const attributes of reply.remoteAttributePerQp) remotes.push({ patternId, peerId, attributes });
          }
        } finally {
          client.close();
        }
      }
    };
    await Promise.all(Array.from({ length: PEERS_AT_ONCE }, askInTurn));
    return remotes;
  }

  close(): Promise<void> {
    this.offer.reject(new CallRefused(StatusCode.ABORTED, 'A peer left before its queue pairs were made.'));
    return shutDown(this.server);
  }
}
