// A QP of the model, and whether its settings let its packets through.
import type { Route } from '../../agent/addon.ts';
import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { type Adapter, type GpuPath, gidsOf, isRouted } from './hardware.ts';

/** IBV_WC_RETRY_EXC_ERR. */
export const RETRY_EXCEEDED = 12;

export interface ModelQp {
  adapter: Adapter;
  /** Unique in the cluster. */
  number: number;
  sendQueue: number;
  pkeyIndex: number;
  mtuBytes: number;
  timeout: number;
  retries: number;
  /** What switches hash. */
  label: number;
  /** Set where its buffers are in a GPU. */
  gpuPath?: GpuPath;
  /** Undefined if the route does not lead to the QP that it names. */
  peer?: ModelQp;
  /** Those that take one of the peer's receives. */
  messagesSent?: () => number;
}

/** How long it waits for an answer before it gives up. */
export const patienceNs = ({ timeout, retries }: ModelQp) => 4096 * 2 ** timeout * (retries + 1);

/** With no flow label, switches hash the two QP numbers. */
export const labelOf = ({ global }: Route, number: number, remoteNumber: number) =>
  global?.flowLabel || deriveSeed(number, remoteNumber);

/** Link-local addresses and RoCE v1 do not. */
export const crossesRouter = (from: Adapter, to: Adapter) =>
  from !== to && from.linkLayer === 'ethernet' && (isRouted(from) || from.place !== to.place);

/** Whether the route's addresses are the peer's, and can be used between the two. */
export function leadsTo({ lid, global }: Route, from: Adapter, to: Adapter): boolean {
  if (from.linkLayer === 'infiniband') return lid === to.lid;
  const own = global && gidsOf(from)[global.gidIndex];
  if (!own) return false;
  const raw = Buffer.from(global.gid).toString('hex');
  const scopeOf = (gid: string) => (gid.startsWith('fe80') ? 'link' : gid.startsWith('0000') ? 'ipv4' : 'ipv6');
  if (
    scopeOf(own.raw) !== scopeOf(raw) ||
    (crossesRouter(from, to) && (scopeOf(raw) === 'link' || own.type === 'roce-v1'))
  )
    return false;
  return gidsOf(to).some((gid) => gid.raw === raw && gid.type === own.type);
}

/** By the ends' partitions and the path's MTU. Two limited members of a partition cannot talk. */
export function arrives(qp: ModelQp, sizeBytes: number): boolean {
  if (!qp.peer) return false;
  const [own = 0, theirs = 0] = [qp, qp.peer].map(({ adapter, pkeyIndex }) => adapter.pkeys[pkeyIndex]);
  const sharesPartition = (own & 0x7fff) !== 0 && (own & 0x7fff) === (theirs & 0x7fff) && (own | theirs) >= 0x8000;
  const packetBytes = Math.min(sizeBytes, qp.mtuBytes);
  return sharesPartition && [qp, qp.peer].every(({ adapter }) => packetBytes <= (adapter.pathMtuBytes ?? packetBytes));
}
