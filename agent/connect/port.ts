// This follower's place on the fabric: an open device, and one of its ports and GIDs.

import {
  type FabricChoice,
  type FabricSettings,
  type Inventory,
  TCP_DEVICE,
} from '../../src-shared/model/hosts/inventory.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { EMPTY_INFINIBAND_GID, formatAddress, parseAddress } from '../../src-shared/rdma/choice/addresses.ts';
import type { Follower, QueuePairAttributes } from '../../src-shared/wire/generated/messages.ts';
import type { Addon, CmPath, Device } from '../addon.ts';
import { explained } from '../call-errors.ts';
import type { FaultPlan } from '../faults.ts';

/** The attributes that all of a follower's queue pairs have in common. */
export type PortAttributes = Omit<QueuePairAttributes, 'qpNum' | 'rkeys' | 'addr' | 'queuePairId'>;

export interface Port {
  device: Device;
  choice: FabricChoice;
  inventory: Inventory;
  attributes: PortAttributes;
  maxMessageBytes: number;
  followerId: number;
  group: readonly Follower[];
  /** By QP id, for those that RDMA CM has dealt with. */
  byCm?: Map<number, { problem?: Problem; path?: CmPath }>;
}

// The attribute is eight bits wide.
const DEEPEST_READS = 255;

export async function openPort(
  addon: Addon,
  place: Pick<Port, 'choice' | 'inventory' | 'followerId' | 'group'>,
  settings: FabricSettings,
  faults: FaultPlan | undefined,
): Promise<Port> {
  const { choice } = place;
  const tcpAddress = choice.device === TCP_DEVICE ? choice.address : undefined;
  const device = await addon.openDevice({ name: choice.device, tcpAddress, faults, nearCores: choice.nearCores }).catch(
    explained((error) => ({
      kind: 'device',
      code: 'device-not-opened',
      message: `could not open ${choice.device} (${choice.address}): ${error.message}.`,
    })),
  );
  const port = device.adapter.ports.find(({ number }) => number === choice.ibPort);
  const needsNoGid = port?.linkLayer === 'infiniband' && !port.grhRequired && port.gids.length === 0;
  const gid = needsNoGid ? EMPTY_INFINIBAND_GID : port?.gids.find(({ index }) => index === choice.gidIndex)?.raw;
  if (!port || !gid) {
    await device.close();
    const message = `GID ${choice.gidIndex} (${choice.address}) has vanished from ${choice.device} port ${choice.ibPort}.`;
    throw new ProblemError({
      kind: 'device',
      code: 'gid-vanished',
      message,
      remedy: 'The link may be flapping. Run again.',
    });
  }
  const { limits } = device.adapter;
  const attributes: PortAttributes = {
    // An iWARP port's own GID is its hardware address, which names it to nobody.
    gid: Buffer.from((choice.iwarp && parseAddress(choice.address)) || gid, 'hex'),
    lid: port.lid,
    mtuBytes: choice.mtuBytes,
    linkLayer: choice.linkLayer,
    grhRequired: port.grhRequired,
    initiatorReadDepth: Math.min(
      limits.initiatorReadDepth,
      settings.initiatorReadDepth ?? DEEPEST_READS,
      DEEPEST_READS,
    ),
    responderReadDepth: Math.min(
      limits.responderReadDepth,
      settings.responderReadDepth ?? DEEPEST_READS,
      DEEPEST_READS,
    ),
    tcpSecret: tcpAddress ? device.tcpSecret : new Uint8Array(),
    cmAddress: '',
    cmPort: 0,
    cmSecret: new Uint8Array(),
  };
  return { ...place, device, attributes, maxMessageBytes: port.maxMessageBytes };
}

/** Whether the peer is a VerbsMarks follower, which sends none of our attributes. */
export function isForeign(remote: QueuePairAttributes): boolean {
  return remote.mtuBytes === 0;
}

export function nameOfPeer(port: Port, peerId: number): string {
  const alias = port.group.find(({ followerId }) => followerId === peerId)?.followerAlias;
  return alias && alias !== String(peerId) ? alias : `follower ${peerId}`;
}

/** "from mlx5_0 (192.0.2.1) to gpu02 (192.0.2.2)". */
export function pathTo(port: Port, peerId: number, remote: QueuePairAttributes): string {
  const addressOf = ({ gid, lid }: PortAttributes): string =>
    port.choice.linkLayer === 'infiniband' && lid !== 0
      ? `LID ${lid}`
      : formatAddress(Buffer.from(gid).toString('hex'));
  return `from ${port.choice.device} (${addressOf(port.attributes)}) to ${nameOfPeer(port, peerId)} (${addressOf(remote)})`;
}
