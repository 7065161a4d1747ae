// Takes queue pairs from RESET to ready-to-send.

import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { flowLabelAt, LARGEST_FLOW_LABEL } from '../../src-shared/rdma/traffic/flow-labels.ts';
import { type TransportTraits } from '../../src-shared/rdma/traffic/traits.ts';
import type { Endpoint, QueuePairAttributes } from '../../src-shared/wire/generated/messages.ts';
import type { QueuePair, QueuePairChange, Route } from '../addon.ts';
import { explained } from '../call-errors.ts';
import type { Memory } from '../memory/regions.ts';
import { isForeign, nameOfPeer, type Port, pathTo } from './port.ts';
import { connectionProblem } from './problems.ts';

// The first two are what VerbsMarks followers expect. The timers are perftest's.
const FIRST_PSN = 1225;
export const QKEY = 200;
const DEFAULT_TIMEOUT = 14;
const DEFAULT_MIN_RNR_TIMER = 12;
export const RETRIES = 7;
const HOP_LIMIT = 64;
/** What a VerbsMarks follower must be started with, since it does not say. */
const FOREIGN_READ_DEPTH = 16;
/** So that heartbeats get their turn among many queue pairs. */
const CONNECTED_AT_ONCE = 256;

/** Our end of a connection. */
export interface End {
  patternId: number;
  queuePairId: number;
  peerId: number;
  queuePair: QueuePair;
  memory: Memory;
  exposedOffset: number;
  transport: TransportTraits;
  servesAtomics?: boolean;
  /** 0 means the default, for each of these. */
  timeout: number;
  minRnrTimer: number;
  trafficClass: number;
  firstFlowLabel?: number;
  retries?: number;
}

/** What both ends' attributes came to. */
export interface Link {
  remote: QueuePairAttributes;
  mtuBytes: number;
  readDepth: number;
  timeout: number;
  minRnrTimer: number;
  trafficClass: number;
  /** Where RDMA CM chose it. */
  serviceLevel?: number;
  addressHandle?: number;
}

export function endpointOf(port: Port, end: End): Endpoint {
  const attributes = {
    ...port.attributes,
    qpNum: end.queuePair.number,
    queuePairId: end.queuePairId,
    addr: end.memory.address + end.exposedOffset,
    rkeys: end.memory.keys.map(({ remoteKey }) => remoteKey),
  };
  return { patternId: end.patternId, peerId: end.peerId, attributes };
}

export type RemoteOf = (end: End) => QueuePairAttributes;

/** Finds the other end of each of ours among what the peers sent. */
export function indexRemotes(port: Port, endpoints: readonly Endpoint[]): RemoteOf {
  const remotes = new Map(
    endpoints.map(({ patternId, peerId, attributes }) => [
      `${patternId}/${peerId}/${attributes?.queuePairId}`,
      attributes,
    ]),
  );
  return ({ patternId, peerId, queuePairId }) => {
    const remote = remotes.get(`${patternId}/${peerId}/${queuePairId}`);
    if (remote?.gid.length === 16) return remote;
    const message = `${nameOfPeer(port, peerId)} gave no usable attributes for queue pair ${queuePairId} of pattern ${patternId}.`;
    throw new ProblemError({ kind: 'protocol', code: 'peer-attributes-missing', message });
  };
}

function checkLinkLayer(port: Port, end: End, remote: QueuePairAttributes): void {
  const ours = port.choice.linkLayer;
  if (isForeign(remote) ? ours !== 'tcp' : remote.linkLayer === ours) return;
  const theirs = isForeign(remote) ? 'a VerbsMarks follower, which has no tcp device' : `on ${remote.linkLayer}`;
  throw new ProblemError({
    kind: 'device',
    code: 'link-layers-differ',
    message: `is on ${ours}, and cannot talk to ${nameOfPeer(port, end.peerId)}, which is ${theirs}.`,
    remedy: 'Give both a device of the same kind.',
  });
}

export function routeOf(port: Port, end: End, { remote, trafficClass }: Link): Route {
  const { choice, attributes } = port;
  const route: Route = { port: choice.ibPort, lid: remote.lid, serviceLevel: choice.serviceLevel };
  const sameSubnet = Buffer.compare(attributes.gid.subarray(0, 8), remote.gid.subarray(0, 8)) === 0;
  // On InfiniBand a LID is enough, unless something needs the global header: a traffic class lives there.
  const local = choice.linkLayer === 'infiniband' && remote.lid !== 0 && sameSubnet && trafficClass === 0;
  if (local && !attributes.grhRequired && !remote.grhRequired) return route;
  // RoCE v2 takes the UDP source port from the label, and switches spread flows by that port.
  const flowLabel = end.firstFlowLabel
    ? flowLabelAt(end.firstFlowLabel, end.queuePairId)
    : (deriveSeed(port.followerId) + Math.imul(end.queuePair.number, 0x9e3779b1)) & LARGEST_FLOW_LABEL;
  return {
    ...route,
    global: { gid: remote.gid, gidIndex: choice.gidIndex, hopLimit: HOP_LIMIT, trafficClass, flowLabel },
  };
}

export function settle(port: Port, end: End, remote: QueuePairAttributes): Link {
  const { attributes, choice } = port;
  const foreign = isForeign(remote);
  return {
    remote,
    mtuBytes: foreign ? attributes.mtuBytes : Math.min(attributes.mtuBytes, remote.mtuBytes),
    readDepth: Math.max(
      1,
      Math.min(attributes.initiatorReadDepth, foreign ? FOREIGN_READ_DEPTH : remote.responderReadDepth),
    ),
    timeout: end.timeout || DEFAULT_TIMEOUT,
    minRnrTimer: end.minRnrTimer || DEFAULT_MIN_RNR_TIMER,
    trafficClass: choice.trafficClass ?? end.trafficClass,
  };
}

function changesFor(port: Port, end: End, link: Link): QueuePairChange[] {
  const queuePair = end.queuePair.id;
  const init = { queuePair, state: 'init', port: port.choice.ibPort, pkeyIndex: port.choice.pkeyIndex } as const;
  const rts = { queuePair, state: 'rts', sendPsn: FIRST_PSN } as const;
  const { isConnected, isReliable } = end.transport;
  if (!isConnected) return [{ ...init, qkey: QKEY }, { queuePair, state: 'rtr' }, rts];
  const opened = { ...init, remoteAccess: { reads: isReliable, atomics: end.servesAtomics ?? false } };
  const rtr = {
    queuePair,
    state: 'rtr',
    route: routeOf(port, end, link),
    mtuBytes: link.mtuBytes,
    remoteNumber: link.remote.qpNum,
    receivePsn: FIRST_PSN,
  } as const;
  if (!isReliable) return [opened, rtr, rts];
  return [
    opened,
    {
      ...rtr,
      responderReadDepth: Math.max(1, port.attributes.responderReadDepth),
      minRnrTimer: link.minRnrTimer,
    },
    {
      ...rts,
      timeout: link.timeout,
      retries: end.retries ?? RETRIES,
      rnrRetries: RETRIES,
      initiatorReadDepth: link.readDepth,
    },
  ];
}

export async function connect<Own extends End>(
  port: Port,
  ends: readonly Own[],
  remoteOf: RemoteOf,
): Promise<(Own & Link)[]> {
  const { device } = port;
  const links = ends.map((end): Own & Link => ({ ...end, ...settle(port, end, remoteOf(end)) }));
  for (const link of links) {
    checkLinkLayer(port, link, link.remote);
    if (port.choice.linkLayer === 'tcp') device.addTcpPeer(link.remote);
    const { problem, path } = port.byCm?.get(link.queuePair.id) ?? {};
    if (problem) throw new ProblemError(problem);
    if (path)
      Object.assign(link, {
        mtuBytes: path.mtuBytes,
        trafficClass: path.trafficClass,
        serviceLevel: path.serviceLevel,
      });
  }
  const unconnected = links.filter(({ queuePair }) => !port.byCm?.has(queuePair.id));
  const blame = (among: readonly (End & Link)[], callsEach: number): ((error: unknown) => never) =>
    explained((error) => {
      const link = among[Math.floor((error.item ?? 0) / callsEach)];
      return connectionProblem(error, link ? pathTo(port, link.peerId, link.remote) : '');
    });
  for (let from = 0; from < unconnected.length; from += CONNECTED_AT_ONCE) {
    const some = unconnected.slice(from, from + CONNECTED_AT_ONCE);
    await device.modifyQueuePairs(some.flatMap((link) => changesFor(port, link, link))).catch(blame(some, 3));
  }

  const datagrams = links.filter(({ transport }) => !transport.isConnected);
  const requests = datagrams.map((link) => ({ domain: link.memory.domain, route: routeOf(port, link, link) }));
  const firstHandle = await device.createAddressHandles(requests).catch(blame(datagrams, 1));
  datagrams.forEach((link, index) => {
    link.addressHandle = firstHandle + index;
  });
  return links;
}
