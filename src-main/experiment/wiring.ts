// Who is connected to whom in a pattern. Queue pairs are counted and numbered without being listed.

import { resolveParticipants } from '../../src-shared/rdma/traffic/participants.ts';
import { type Arrangement, arrange, type Position } from '../../src-shared/rdma/traffic/shapes.ts';
import { isRead } from '../../src-shared/rdma/traffic/traits.ts';
import { type Flow, Shape, type ShapedTraffic, type TrafficPattern } from '../../src-shared/wire/generated/messages.ts';
import { shapeOfCollective } from './collective.ts';

/** The queue pairs that one flow gives a follower, with consecutive ids. */
export interface Link {
  peer: number;
  firstId: number;
  count: number;
  isInitiator: boolean;
  isTarget: boolean;
}

export interface Wiring {
  /** The followers that have queue pairs, each with how many. */
  queuePairs: ReadonlyMap<number, number>;
  /** The followers that post, each with the number of queue pairs that it posts on. */
  initiators: ReadonlyMap<number, number>;
  /** In a ping-pong, those that begin. */
  pingers?: ReadonlySet<number>;
  /** In a collective, the followers of each rail that has two or more, in the order of their ranks. */
  rails?: number[][];
  /** In the order of their ids. */
  linksOf(followerId: number): Link[];
}

/** Tells whether the `initiators` lists leave a follower any operation. */
export function hasOperation(pattern: TrafficPattern): (followerId: number) => boolean {
  const ratios = (pattern.trafficCharacteristics?.opRatio ?? []).filter(({ ratio }) => ratio > 0);
  if (ratios.length === 0 || ratios.some(({ initiators }) => initiators.length === 0)) return () => true;
  const named = new Set(ratios.flatMap(({ initiators }) => initiators));
  return (followerId) => named.has(followerId);
}

export function isReadIncast(pattern: TrafficPattern): boolean {
  const first = pattern.trafficCharacteristics?.opRatio.find(({ ratio }) => ratio > 0);
  return first !== undefined && isRead(first.opCode);
}

function listedWiring<Listed extends Flow>(
  flows: readonly Listed[],
  forward: (id: number) => boolean,
  back: (flow: Listed) => boolean,
): Wiring {
  const links = new Map<number, Link[]>();
  const queuePairs = new Map<number, number>();
  const initiators = new Map<number, number>();
  const add = (id: number, link: Link) => {
    if (!links.get(id)?.push(link)) links.set(id, [link]);
    queuePairs.set(id, (queuePairs.get(id) ?? 0) + link.count);
    if (link.isInitiator) initiators.set(id, (initiators.get(id) ?? 0) + link.count);
  };
  let firstId = 0;
  for (const flow of flows) {
    const count = Math.max(flow.repeat, 1);
    const [there, home] = [forward(flow.initiator), back(flow)];
    if (there || home) {
      add(flow.initiator, { peer: flow.target, firstId, count, isInitiator: there, isTarget: home });
      add(flow.target, { peer: flow.initiator, firstId, count, isInitiator: home, isTarget: there });
    }
    firstId += count;
  }
  return { queuePairs, initiators, linksOf: (id) => links.get(id) ?? [] };
}

function ranks(ids: readonly number[]): Map<number, number> {
  return new Map(ids.map((id, rank) => [id, rank]));
}

/** Every sender to every receiver but itself. Two followers that are both share their queue pairs. */
function meshWiring(senderIds: readonly number[], receiverIds: readonly number[], count: number): Wiring {
  const [senders, receivers] = [ranks(senderIds), ranks(receiverIds)];
  const both = ranks(senderIds.filter((id) => receivers.has(id)));
  const onlySenders = ranks(senderIds.filter((id) => !both.has(id)));
  const onlyReceivers = ranks(receiverIds.filter((id) => !both.has(id)));
  const members = [...senderIds, ...onlyReceivers.keys()];

  // Pairs are numbered in three blocks: the two-way ones, the rest from those followers, and those from pure senders.
  const twoWayPairs = (both.size * (both.size - 1)) / 2;
  const pairNumber = (sender: number, receiver: number): number => {
    const [a, b] = [both.get(sender), both.get(receiver)];
    if (a === undefined) {
      const before = twoWayPairs + both.size * onlyReceivers.size;
      return before + (onlySenders.get(sender) ?? 0) * receivers.size + (receivers.get(receiver) ?? 0);
    }
    if (b === undefined) return twoWayPairs + a * onlyReceivers.size + (onlyReceivers.get(receiver) ?? 0);
    const later = Math.max(a, b);
    return (later * (later - 1)) / 2 + Math.min(a, b);
  };
  const peersOf = (id: number) => (both.has(id) ? members : senders.has(id) ? receiverIds : senderIds);
  const tally = (ids: readonly number[], peers: (id: number) => readonly number[]) =>
    new Map(
      ids
        .map((id) => [id, (peers(id).length - Number(both.has(id))) * count] as const)
        .filter(([, total]) => total > 0),
    );
  const queuePairs = tally(members, peersOf);

  return {
    queuePairs,
    initiators: tally(senderIds, () => receiverIds),
    linksOf: (id) =>
      (queuePairs.has(id) ? peersOf(id) : [])
        .filter((peer) => peer !== id)
        .map((peer) => {
          const isInitiator = senders.has(id) && receivers.has(peer);
          const isTarget = senders.has(peer) && receivers.has(id);
          const pair = isInitiator ? pairNumber(id, peer) : pairNumber(peer, id);
          return { peer, firstId: pair * count, count, isInitiator, isTarget };
        })
        .sort((a, b) => a.firstId - b.firstId),
  };
}

/** The two ends of a connection share its queue pairs, which are numbered mesh by mesh. */
function allToAllWiring({ meshes, joins }: Arrangement, count: number, posts: (id: number) => boolean): Wiring {
  const pairsAmong = (size: number): number => (size * (size - 1)) / 2;
  const places = new Map<number, { mesh: number[]; rank: number; firstPair: number }>();
  const queuePairs = new Map<number, number>();
  let firstPair = 0;
  for (const mesh of meshes) {
    const posters = mesh.filter(posts);
    for (const [rank, id] of mesh.entries()) {
      places.set(id, { mesh, rank, firstPair });
      const peers = (posts(id) ? mesh : posters).reduce((sum, peer) => sum + Number(joins(id, peer)), 0);
      if (peers > 0) queuePairs.set(id, peers * count);
    }
    firstPair += pairsAmong(mesh.length);
  }
  const linksOf = (id: number): Link[] => {
    const own = places.get(id);
    if (!own) return [];
    const isInitiator = posts(id);
    return own.mesh.flatMap((peer, rank) => {
      const isTarget = posts(peer);
      const pair = own.firstPair + pairsAmong(Math.max(rank, own.rank)) + Math.min(rank, own.rank);
      return joins(id, peer) && (isInitiator || isTarget)
        ? { peer, firstId: pair * count, count, isInitiator, isTarget }
        : [];
    });
  };
  return { queuePairs, initiators: new Map([...queuePairs].filter(([id]) => posts(id))), linksOf };
}

function shapedWiring(pattern: TrafficPattern, shaped: ShapedTraffic, arrangement: Arrangement): Wiring {
  const posts = hasOperation(pattern);
  const repeat = Math.max(shaped.qpsPerFlow, 1);
  if (shaped.shape === Shape.SHAPE_ALL_TO_ALL) return allToAllWiring(arrangement, repeat, posts);
  // The data must meet at the sink, so with READ it is the sink that posts.
  const sinkPosts = shaped.shape === Shape.SHAPE_INCAST && isReadIncast(pattern);
  const flows = arrangement.flows.map(({ from, to, bothWays }) => ({
    initiator: sinkPosts ? to : from,
    target: sinkPosts ? from : to,
    repeat,
    bothWays,
  }));
  if (!shaped.pingPong) return listedWiring(flows, posts, ({ target, bothWays }) => bothWays && posts(target));
  const pings = flows.filter(({ initiator }) => posts(initiator));
  return { ...listedWiring(pings, posts, () => true), pingers: new Set(pings.map(({ initiator }) => initiator)) };
}

/** Those that measure. A ping-pong's target posts too, but measures nothing. */
export function measuringIds({ pingers, initiators }: Wiring): number[] {
  return [...(pingers ?? initiators.keys())].sort((a, b) => a - b);
}

/** `positions` are by follower id. Without them, a shape takes each follower for a host with one adapter. */
export function wiringOf(
  pattern: TrafficPattern,
  participants: readonly number[],
  positions: readonly Position[] = [],
): Wiring {
  const { shapedTraffic, collectiveTraffic } = pattern;
  if (collectiveTraffic) {
    const shaped = shapeOfCollective(collectiveTraffic);
    const { meshes } = arrange({ ...shaped, shape: Shape.SHAPE_ALL_TO_ALL }, positions, participants);
    const rails = meshes.filter((ids) => ids.length > 1);
    return { ...shapedWiring(pattern, shaped, arrange(shaped, positions, participants)), rails };
  }
  if (shapedTraffic) return shapedWiring(pattern, shapedTraffic, arrange(shapedTraffic, positions, participants));
  const posts = hasOperation(pattern);
  const { explicitTraffic, bandwidthTraffic, pingpongTraffic, uniformRandomTraffic, incastTraffic } = pattern;
  if (uniformRandomTraffic) {
    const { initiators, targets, qpsPerFlow } = uniformRandomTraffic;
    const senders = resolveParticipants(initiators, participants).filter(posts);
    return meshWiring(senders, resolveParticipants(targets, participants), Math.max(qpsPerFlow, 1));
  }
  if (incastTraffic) {
    const sources = resolveParticipants(incastTraffic.sources, participants);
    const { sinks } = incastTraffic;
    return isReadIncast(pattern) ? meshWiring(sinks, sources, 1) : meshWiring(sources, sinks, 1);
  }
  const pair = bandwidthTraffic ?? pingpongTraffic;
  const flows = pair ? [{ initiator: pair.initiator, target: pair.target, repeat: 1 }] : (explicitTraffic?.flows ?? []);
  const bidirectional = (explicitTraffic ?? bandwidthTraffic)?.bidirectional ?? false;
  if (pingpongTraffic)
    return { ...listedWiring(flows, posts, () => true), pingers: new Set([pingpongTraffic.initiator]) };
  return listedWiring(flows, posts, ({ target }) => bidirectional && posts(target));
}
