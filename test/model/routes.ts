// Which links a QP's packets cross, and how long that takes.
import { deriveSeed } from '../../src-shared/common/seeds.ts';
import { type Adapter, type Cable, isUp, type Link } from './hardware.ts';

const ADAPTER_NS = 500;
const SWITCH_NS = { infiniband: 150, ethernet: 600, none: 3000 };

export interface Route {
  links: Link[];
  /** The links past the sender's own port. When one is full, the fabric pushes back and counters say so. */
  beyond: Link[];
  /** The spine, if it crosses one, and the cable of each end's bond. */
  uplink?: number;
  members: [number, number];
  latencyNs: number;
}

/** Bytes on the wire beside each packet's payload. Port counters leave out Ethernet's preamble and gap. */
export function overheadOf({ linkLayer, addressing }: Adapter): { wireBytes: number; countedBytes: number } {
  if (linkLayer !== 'ethernet') return { wireBytes: 26, countedBytes: 26 };
  const countedBytes = addressing === 'ipv6' ? 82 : 62;
  return { wireBytes: countedBytes + 20, countedBytes };
}

/** Undefined if none is up. */
function pick(cables: readonly Cable[], hash: number, alsoUp: readonly Cable[] = cables): number | undefined {
  const usable: number[] = [];
  for (let index = 0; index < cables.length; index++) if (cables[index].up && alsoUp[index]?.up) usable.push(index);
  return usable[hash % usable.length];
}

function pcieLinks({ pcie, root }: Adapter, direction: 'send' | 'receive'): Link[] {
  return root.switchUplink ? [pcie[direction], root.switchUplink[direction]] : [pcie[direction]];
}

export function canReach(from: Adapter, to: Adapter): boolean {
  const cut = from.host.cutFrom.has(to.host.name) || to.host.cutFrom.has(from.host.name);
  return from.network === to.network && isUp(from) && isUp(to) && !from.host.down && !to.host.down && !cut;
}

/** Each device on the way hashes the ends and the QP's `label` anew. Undefined if nothing gets through. */
export function routeOf(from: Adapter, to: Adapter, label: number, seed: number): Route | undefined {
  if (!canReach(from, to)) return undefined;
  const [out, into] = [pcieLinks(from, 'send'), pcieLinks(to, 'receive')];
  const endsNs = 2 * ADAPTER_NS + (from.extraLatencyNs ?? 0) + (to.extraLatencyNs ?? 0);
  // An adapter turns its own traffic round, which never reaches its port.
  if (from === to) return { links: [...out, ...into], beyond: [], members: [0, 0], latencyNs: endsNs };
  const hashAt = (hop: number) => deriveSeed(seed, hop, from.id, to.id, label);
  const members: Route['members'] = [pick(from.members, hashAt(0)) ?? 0, pick(to.members, hashAt(2)) ?? 0];
  const beyond = [to.members[members[1]].receive, ...into];
  let uplink: number | undefined;
  if (from.leaf && to.leaf && from.leaf !== to.leaf) {
    uplink = pick(from.leaf.uplinks, hashAt(1), to.leaf.uplinks);
    if (uplink === undefined) return undefined;
    beyond.unshift(from.leaf.uplinks[uplink].send, to.leaf.uplinks[uplink].receive);
  }
  const latencyNs = endsNs + (uplink === undefined ? 1 : 3) * SWITCH_NS[from.linkLayer];
  return { links: [...out, from.members[members[0]].send, ...beyond], beyond, uplink, members, latencyNs };
}
